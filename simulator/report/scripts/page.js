// The controls. The scripts import one another by bare name, through the import map that page.py writes.
import { count } from "format.js";
import { drawRegret } from "regret.js";
import { drawRun, layOutRun } from "run.js";
import { drawShares } from "shares.js";
import { $, last, policies, rounds, state } from "story.js";

let timer = null;

/** A row of buttons from pairs of a label and a value. Returns a function that marks one as chosen. */
function offer(id, choices, choose) {
  const buttons = choices.map(([textContent, value]) => Object.assign(document.createElement("button"), {
    type: "button", textContent, onclick: () => { choose(value); draw(); },
  }));
  $(id).append(...buttons);
  return (chosen) => buttons.forEach((button, n) => button.setAttribute("aria-pressed", choices[n][1] === chosen));
}

const markPolicy = offer("policies", policies.map((policy) => [policy.label, policy]), choosePolicy);
const markBand = offer("bands", [["Error of the mean", "error"], ["Spread of runs", "spread"]], (band) => { state.band = band; });
const markView = offer("views", [["Posteriors", "posteriors"], ["Index", "indices"]], (view) => { state.view = view; });

function choosePolicy(policy) {
  state.policy = policy;
  state.view = policy.index?.bonus[last].some(Boolean) ? "indices" : "posteriors";
}

function draw() {
  markPolicy(state.policy);
  markBand(state.band);
  markView(state.view);
  $("bands").hidden = !state.policy.bands;
  $("views").hidden = !state.policy.index;
  drawRegret();
  drawShares();
  layOutRun();
  drawRun();
}

function pause() {
  clearInterval(timer);
  timer = null;
  $("play").textContent = "Play";
}

function play() {
  if (Number($("round").value) === last) $("round").value = 0;
  $("play").textContent = "Pause";
  timer = setInterval(() => {
    $("round").stepUp();
    drawRun();
    if (Number($("round").value) === last) pause();
  }, 60);
}

Object.assign($("round"), { max: last, value: last, oninput: () => { pause(); drawRun(); } });
$("clock").style.minWidth = `${6 + count(rounds[last]).length}ch`;
$("play").onclick = () => (timer ? pause() : play());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("resize", () => { layOutRun(); drawRun(); });
choosePolicy(state.policy);
draw();
