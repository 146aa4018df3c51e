"""`doctor`: tries each thing that sideclaw depends on, and says how to mend what fails."""
