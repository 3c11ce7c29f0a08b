// What the pages share. Users' text goes into a page only as text nodes, through `el`.

export const $ = (selector, root = document) => root.querySelector(selector);

/** The value in a `<script type="application/json">` of that id. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

/** `el("a", {href, class: "x", onclick}, "text", child)`. Null and false are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

/** A failure with words for the user. One that nobody catches is shown as a toast. */
export class Problem extends Error {}

/** Call the API with a JSON body. Gives the answer's JSON, or throws a Problem. */
export async function api(method, path, body) {
  const headers = { "content-type": "application/json" };
  const options = body === undefined ? { method } : { method, headers, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Problem("The server cannot be reached.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Problem(answer?.detail ?? response.statusText);
}

export const socketUrl = (path) => location.origin.replace("http", "ws") + path;

/** A WebSocket of JSON that reconnects by itself. `onState` is told whether it is open. */
export function stream(path, onMessage, onState = () => {}) {
  let socket, closed = false;
  const open = () => {
    if (closed) return;
    socket = new WebSocket(socketUrl(path));
    socket.onopen = () => onState(true);
    socket.onmessage = (event) => onMessage(JSON.parse(event.data));
    socket.onclose = (event) => {
      if (closed) return;
      if (event.code === 1008) return location.reload(); // the token was revoked
      onState(false);
      setTimeout(open, 1000);
    };
  };
  open();
  return {
    send: (value) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(value)),
    close() {
      closed = true;
      socket.close();
    },
  };
}

/** `tone` is good, warn, bad or info. */
export function toast(text, tone = "good") {
  const note = el("div", { class: `notice ${tone}` }, text);
  $("#toasts").append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 9000 : 4000);
}

/** A modal form around `content`. Gives its fields by name, or null if it is cancelled. */
export function ask(title, content, action = "OK") {
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const accept = el("button", { class: "primary", value: "yes" }, action);
  const buttons = el("div", { class: "actions" }, cancel, accept);
  const form = el("form", { method: "dialog", class: "stack" }, el("h2", {}, title), content, buttons);
  const dialog = el("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    };
  });
}

/** Whether a key press belongs to a field or a dialog, and so is no shortcut. */
export const typing = (event) =>
  event.ctrlKey || event.metaKey || event.altKey ||
  !!event.target.closest?.("dialog, textarea, select, input:not([type=checkbox], [type=range])");

/** Seconds as 1:05 or 1:02:05. */
export function clock(seconds) {
  const whole = Math.floor(seconds), two = (n) => String(n).padStart(2, "0");
  const minutes = Math.floor(whole / 60), rest = two(whole % 60);
  return minutes > 59 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}:${rest}` : `${minutes}:${rest}`;
}

/** Seconds since 1970, in the reader's own zone and style. */
export const date = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const percent = (score) => (score == null ? "not assessed" : `${Math.round(score * 100)}%`);

export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

export const gradeBadge = (passed) =>
  passed == null ? badge("No grade") : passed ? badge("Pass", "good") : badge("Fail", "bad");

/** A colour variable of the design system, such as "--accent", in a form that a canvas takes. */
export function colour(variable) {
  const probe = document.body.appendChild(el("i", { hidden: true }));
  probe.style.color = `var(${variable})`;
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}
