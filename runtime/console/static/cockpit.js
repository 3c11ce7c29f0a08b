// The cockpit. The world runs on the server: this sends the controls, and shows what comes back.
import { controller, gamepad } from "./input.js";
import { $, el, gradeBadge, pageData, put, typing } from "./dom.js";
import { stream } from "./server.js";
import { clock, percent, sentence } from "./words.js";
import { VEHICLES } from "./vehicles.js";

const PERIOD = 50, HINT = 6000; // ms between ticks, and for which a hint stays over the scene
const TONES = { danger: "bad", warning: "warn", hint: "warn", praise: "good" };
const ANSWER_KEYS = ["Z", "X", "C", "V"];
const task = pageData("task"), vehicle = VEHICLES[task]();
let state, before, latest, arrived = 0, drawing = false, hintTimer, answers = [], padAnswer = -1, padWas = [];
const underWay = () => state === "running" || state === "paused";
const read = controller(vehicle.controls, vehicle.switches, $("#controls"), underWay);

/** A voice that is not on this machine would send the words to somebody's server. */
function localVoice() {
  const local = (globalThis.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService);
  const english = local.filter((voice) => voice.lang.startsWith("en"));
  return english.find((voice) => voice.default) ?? english[0] ?? local[0];
}

function speak({ text, kind }) {
  const voice = localVoice();
  if (!voice || $("#voice").ariaPressed !== "true") return;
  if (kind === "danger") speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }));
}

function offerVoice() {
  const able = !!localVoice();
  Object.assign($("#voice"), { disabled: !able, ariaPressed: able, textContent: able ? "Speak hints" : "No voice installed" });
}

function askQuestion(said) {
  const answer = (option) => {
    seat.send({ answer: [said.number, option] });
    closeQuestion();
    $("#scene").focus({ preventScroll: true });
  };
  answers = [...Object.entries(said.options), [null, "None of these"]].map(([option, words], i) =>
    el("button", { type: "button", onclick: () => answer(option) }, ANSWER_KEYS[i] && el("kbd", {}, ANSWER_KEYS[i]), words));
  $("#question").replaceChildren(el("h2", {}, said.text), ...answers);
  [$("#question").hidden, padAnswer] = [false, -1];
}

function closeQuestion() {
  [$("#question").hidden, answers] = [true, []];
}

function advise(said) {
  const look = `notice ${TONES[said.kind] ?? "info"}`, from = said.kind === "message" ? `message ${said.why}` : said.kind;
  $("#log").prepend(el("div", { class: look }, el("small", {}, `${clock(said.time)} · ${from}`), said.text));
  Object.assign($("#hint"), { className: look, textContent: said.text, hidden: false });
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => ($("#hint").hidden = true), HINT);
  if (Object.keys(said.options).length && underWay()) askQuestion(said);
  speak(said);
}

function card(...content) {
  $("#veil").hidden = !content.length;
  $("#card").replaceChildren(...content.filter(Boolean));
  ($("#start") ?? $("#scene")).focus({ preventScroll: true });
}

const startButton = (words) => el("button", { id: "start", class: "primary", onclick: () => seat.send({ do: "start" }) }, words);

function showResult({ id, passed, reason, faults, constructs }) {
  const scores = Object.entries(constructs).map(([name, { score }]) => `${name} ${percent(score)}`).join(" · ");
  const buttons = el("div", { class: "row" }, el("a", { class: "button", href: `/attempts/${id}` }, "Open the debrief"), startButton("Go again"));
  card(gradeBadge(passed), el("h2", {}, reason ? sentence(reason) : "Well done"),
    el("p", { class: "muted" }, `Faults: ${faults.major} major, ${faults.minor} minor`), el("p", { class: "muted" }, scores), buttons);
}

function enter(next, news) {
  state = next;
  $("#stop").disabled = !underWay();
  if (!underWay()) closeQuestion();
  if (state === "ready") card(el("h2", {}, "Ready when you are"), el("p", {}, vehicle.briefing), startButton("Start"));
  else if (state === "paused") card(el("h2", {}, "Paused by your instructor"));
  else if (state === "finished") showResult(news.result);
  else if (state === "running") card();
  else card(el("p", {}, news.problem), el("a", { class: "button", href: location.href }, "Reload"));
}

/** Between two ticks the road's lengths are blended, so that it moves at the screen's own rate. */
function draw(now) {
  const part = Math.min(Math.max((now - arrived) / PERIOD, 0), 1), values = { ...latest };
  for (const name of ["Position", "Distance", "Gap", "Waited"]) {
    const step = latest[name] - before?.[name];
    if (Math.abs(step) < 4) values[name] -= (1 - part) * step;
  }
  vehicle.draw(values);
  drawing = part < 1 && values.Position !== latest.Position;
  if (drawing) requestAnimationFrame(draw);
}

function redraw() {
  if (!drawing && latest) requestAnimationFrame(draw);
  drawing = !!latest;
}

function show({ values, time }) {
  [before, latest, arrived] = [latest, values, performance.now()];
  put($("#direction"), values.Direction);
  [$("#clock").textContent, $("#progress").value] = [clock(time), values.Progress];
  $("#readings").replaceChildren(...Object.entries(vehicle.readings(values)).flatMap(([name, words]) => [el("dt", {}, name), el("dd", {}, words)]));
  redraw();
}

const seat = stream(`/cockpit/seat?task=${task}`, (news) => {
  if (news.problem) return seat.close(), enter("broken", news);
  if (news.started) vehicle.reset(), $("#log").replaceChildren();
  if (news.state && news.state !== state) enter(news.state, news);
  if (news.values) show(news);
  news.advice.forEach(advise);
}, (open) => open || enter("lost", { problem: "The connection is lost. Trying again…" }));

/** A starts, and the pad's down button steps through a question's answers for A to take. */
function readPadMenu() {
  const pressed = [0, 13].map((button) => !!gamepad()?.buttons[button]?.pressed);
  const [accept, step] = pressed.map((is, i) => is && !padWas[i]);
  if (step && answers.length) answers[(padAnswer = (padAnswer + 1) % answers.length)].focus({ focusVisible: true });
  if (accept) (answers[padAnswer] ?? $("#start"))?.click();
  padWas = pressed;
}

setInterval(() => {
  const held = read();
  readPadMenu();
  if (underWay() && !document.hidden) seat.send({ controls: vehicle.send(held) });
}, PERIOD / 2);

addEventListener("keydown", (event) => typing(event) || answers[ANSWER_KEYS.indexOf(event.key.toUpperCase())]?.click());
addEventListener("resize", redraw);
$("#stop").addEventListener("click", () => seat.send({ do: "stop" }));
$("#voice").addEventListener("click", ({ target }) => {
  target.ariaPressed = target.ariaPressed !== "true";
  speechSynthesis.cancel();
});
globalThis.speechSynthesis?.addEventListener("voiceschanged", offerVoice);
offerVoice();
vehicle.reset();
