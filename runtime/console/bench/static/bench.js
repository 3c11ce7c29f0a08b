// What the bench's pages share.
import { badge, button, el, gradeBadge, notice, pageData } from "../dom.js";
import { api } from "../server.js";
import { count, date, percent, sentence } from "../words.js";

const POLL = 300; // ms
export const task = pageData("task");

export const call = (method, path, body, query = {}) =>
  api(method, `/api/bench/${path}?${new URLSearchParams({ task, ...query })}`, body);

export const stat = (value, words) => el("span", { class: "stat" }, el("b", {}, String(value)), words);
export const empty = (title, ...words) => el("div", { class: "card empty" }, el("h2", {}, title), el("p", {}, ...words));

/** A heading that starts with "#" is of a column of numbers. */
export function table(label, headings, rows, kind = "bleed") {
  const align = (i) => ({ class: headings[i].startsWith("#") && "number" });
  return el("div", { class: `scroll ${kind}`, tabindex: 0, role: "group", "aria-label": label }, el("table", {},
    el("thead", {}, el("tr", {}, headings.map((words, i) => el("th", align(i), words.replace(/^#/, ""))))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell, i) => el("td", align(i), cell)))))));
}

/** Show a run's progress in `place`. Gives its result, or shows why there is none and gives null. */
export async function follow(starting, place, words) {
  const bar = el("progress", { "aria-label": words });
  const stop = button("Stop", "small", () => call("DELETE", `runs/${state.id}`));
  let state;
  try {
    state = await starting;
    place.replaceChildren(el("div", { class: "row" }, `${words}…`, bar, stop));
    while (state.running) {
      await new Promise((resolve) => setTimeout(resolve, POLL));
      state = await call("GET", `runs/${state.id}`);
      if (state.share) bar.value = state.share;
    }
  } catch (problem) {
    state = { error: problem.message };
  }
  place.replaceChildren(...(state.error ? [notice("warn", sentence(state.error))] : []));
  return state.result ?? null;
}

function change({ attempt, started, trainee, passed: [then, now], overruled, faults, scores, reason }) {
  const score = (x, other) => (x != null && percent(x) === percent(other) ? `${(100 * x).toFixed(2)}%` : percent(x));
  const details = [
    ...faults.map(([rule, severity, was, is]) => `${rule}: ${was} → ${is} ${severity}`),
    ...scores.map(([name, was, is]) => `${name}: ${score(was, is)} → ${score(is, was)}`),
  ];
  return el("li", {},
    el("div", { class: "row spread" },
      el("a", { href: `/attempts/${attempt}` }, trainee),
      el("span", { class: "move" }, gradeBadge(then), then !== now && [" → ", gradeBadge(now)])),
    el("div", { class: "muted" }, date(started)),
    el("div", {}, details.join(" · ") || sentence(reason ?? "")),
    overruled && el("div", {}, badge("Overruled since it was recorded", "info")));
}

/** Regrade past attempts, and show in `place` which grades would change. */
export async function trial(wanted, place) {
  const found = await follow(call("POST", "runs", { kind: "trial", ...wanted }), place, "Regrading");
  if (!found) return;
  const grades = found.would_pass + found.would_fail + found.would_be_ungraded;
  const summary = !found.tried ? "There is no past attempt to try it on."
    : `Of ${count(found.tried, "attempt")}, ${grades ? grades.toLocaleString() : "none"} would change grade` +
      (found.details_only ? `, and ${found.details_only.toLocaleString()} only in faults or scores.` : ".");
  place.append(el("div", { class: "stack" },
    notice(grades || found.details_only ? "warn" : found.tried ? "good" : "", summary),
    grades > 0 && el("div", { class: "counts" },
      stat(found.would_fail, "would fail"), stat(found.would_pass, "would pass"), stat(found.would_be_ungraded, "ungraded")),
    el("ol", { class: "entries changes" }, found.changes.map(change)),
    found.changes.length < grades + found.details_only && el("p", { class: "muted" }, `The first ${found.changes.length} are listed.`),
    found.untried > 0 && notice("bad", `${count(found.untried, "attempt")} could not be tried. ${found.problems[0]}`)));
}
