// Added to each task's page. It starts the episode of one seed with no time limit, and reports the page's own reward.
// What MiniWoB's own observations leave out is hidden: the instruction, the scores and the trace of clicks.
addEventListener("load", () => {
  const { episode, seed } = document.getElementById("episode").dataset;
  const report = (news) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/report/${episode}`, false);
    request.send(JSON.stringify(news));
  };
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = "#query { visibility: hidden } #reward-display, #click-canvas { display: none }";

  const end = core.endEpisode;
  core.endEpisode = (...outcome) => {
    end(...outcome);
    if (!WOB_DONE_GLOBAL) return;
    report({ reward: WOB_RAW_REWARD_GLOBAL });
    // Right or wrong, the page that follows is the same.
    document.body.replaceChildren("The episode is over.");
  };
  core.EPISODE_MAX_TIME = 2 ** 31 - 1;
  core.countdownTimer = () => {};
  Math.seedrandom(seed);
  core.startEpisodeReal();
  const said = core.getUtterance();
  report({ request: said.utterance ?? said });
});
