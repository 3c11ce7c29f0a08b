import { $, api, ask, badge, date, el, toast } from "./lib.js";

async function revoke(token) {
  const warning = el("p", {}, "The link stops working, and every browser that used it is signed out.");
  if (!(await ask(`Revoke this token of ${token.name}?`, warning, "Revoke"))) return;
  await api("DELETE", `/api/tokens/${token.id}`);
  toast("Revoked.");
  await list();
}

function row(token) {
  const label = `Revoke the token of ${token.name}`;
  const button = el("button", { class: "small danger", "aria-label": label, onclick: () => revoke(token) }, "Revoke");
  const origin = { launch: "launch link", once: "single use" }[token.kind];
  const lasting = token.kind === "launch" ? "At the next start" : "When revoked";
  return el("tr", {},
    el("td", {}, el("b", {}, token.name), " ", origin && badge(origin)),
    el("td", {}, token.role === "instructor" ? "Instructor" : "Trainee"),
    el("td", {}, date(token.issued)),
    el("td", {}, token.expires ? date(token.expires) : lasting),
    el("td", { class: "number" }, button));
}

async function list() {
  $("#tokens").replaceChildren(...(await api("GET", "/api/tokens")).map(row));
}

$("#issue").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { name, role, days } = Object.fromEntries(new FormData(event.target));
  const made = await api("POST", "/api/tokens", { name: name.trim(), role, days: days ? +days : null });
  $("#made-for").textContent = `The link for ${name}. Copy it now: it cannot be shown again.`;
  $("#link").value = made.link;
  $("#made").hidden = false;
  $("#link").select();
  event.target.elements.name.value = "";
  await list();
});

$("#copy").addEventListener("click", async () => {
  await navigator.clipboard.writeText($("#link").value);
  toast("Copied.");
});

list();
