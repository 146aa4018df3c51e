"""iOS, through a WebDriverAgent that runs on the phone."""
