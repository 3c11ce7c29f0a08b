// The text behind the editor's textarea: line numbers, colours, and a mistake in its place.
import { el } from "../dom.js";

const TOKENS = /(<!--.*?(?:-->|$))|(<\/?[\w-]+|\/?(?<!-)>)|("[^"]*")/g;
const KINDS = ["remark", "tag", "string"];

function coloured(line) {
  const parts = line.split(TOKENS); // plain text, then one place for each kind, and so on
  return parts.map((part, i) => part && (i % 4 ? el("span", { class: KINDS[(i % 4) - 1] }, part) : part));
}

export class Sheet {
  #shown = [];
  #wrong = null;

  constructor(lines, textarea) {
    Object.assign(this, { lines, textarea });
  }

  /** Only the lines that have changed are made again, so a long task stays quick. */
  draw() {
    this.point(null);
    const now = this.textarea.value.split("\n"), old = this.#shown, rows = [...this.lines.children];
    let head = 0, tail = 0;
    const shared = Math.min(now.length, old.length);
    while (head < shared && now[head] === old[head]) head++;
    while (tail < shared - head && now.at(-1 - tail) === old.at(-1 - tail)) tail++;
    for (const row of rows.slice(head, old.length - tail)) row.remove();
    const next = rows[old.length - tail] ?? null;
    for (const line of now.slice(head, now.length - tail)) this.lines.insertBefore(el("div", {}, coloured(line)), next);
    this.#shown = now;
    this.textarea.scrollTop = 0; // it scrolled while it was a line too short
  }

  point(mistake) {
    this.#wrong?.marked.replaceWith(this.#wrong.plain);
    const plain = mistake?.line && this.lines.children[mistake.line - 1];
    this.#wrong = null;
    if (!plain) return;
    const letters = [...this.#shown[mistake.line - 1]], before = letters.splice(0, mistake.column - 1).join("");
    const [, word, after] = letters.join("").match(/^(<?[\p{L}\p{N}_.-]+|.?)(.*)$/su);
    const callout = el("span", { class: "callout" }, mistake.message);
    const marked = el("div", { class: "wrong" }, before, el("mark", {}, word), after, callout);
    plain.replaceWith(marked);
    this.#wrong = { plain, marked, column: before.length, line: mistake.line };
  }

  /** Put the caret at the mistake. */
  visit() {
    if (!this.#wrong) return;
    const { line, column, marked } = this.#wrong;
    const offset = this.#shown.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column);
    this.textarea.focus({ preventScroll: true });
    this.textarea.setSelectionRange(offset, offset);
    marked.scrollIntoView({ block: "center" });
  }
}
