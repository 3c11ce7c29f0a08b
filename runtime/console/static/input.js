// Keyboard, touch and gamepad as one set of controls.
//
// A control is {name, label, key, codes, pad}, and is held down unless it has `press` or `toggle`.
// `pad` is a button's index in the standard layout, or [axis, sign].
import { el, typing } from "./dom.js";

const DEAD_ZONE = 0.15;

export const gamepad = () => [...(navigator.getGamepads?.() ?? [])].find(Boolean);

function padLevel(pad, source) {
  if (!pad || source == null) return 0;
  const level = Array.isArray(source) ? (pad.axes[source[0]] ?? 0) * source[1] : pad.buttons[source]?.value ?? 0;
  return Math.min(Math.max((level - DEAD_ZONE) / (1 - DEAD_ZONE), 0), 1);
}

/** Puts a button for each control into `panel`. Toggles live in `switches`, by name. */
export function controller(controls, switches, panel, active) {
  const down = new Set(), tapped = new Set(), padDown = new Set(), buttons = new Map();
  const isHeld = (control) => !control.toggle && !control.press;
  const fire = (control) => {
    if (!active()) return;
    if (control.toggle) switches[control.name] = !switches[control.name];
    control.press?.();
  };
  const hold = (control, on) => {
    down[on ? "add" : "delete"](control);
    if (on) tapped.add(control); // so that a tap between two readings still counts
  };

  for (const control of controls.filter((one) => one.label)) {
    const button = el("button", { type: "button" }, el("span", {}, control.label), el("small", {}, el("kbd", {}, control.key)));
    if (isHeld(control)) {
      button.onpointerdown = (event) => (button.setPointerCapture(event.pointerId), hold(control, true));
      button.onlostpointercapture = button.onblur = () => hold(control, false);
      button.onkeydown = button.onkeyup = (event) => event.key === "Enter" && hold(control, event.type === "keydown");
      button.oncontextmenu = (event) => event.preventDefault();
    } else button.onclick = () => fire(control);
    buttons.set(control, panel.appendChild(button));
  }
  const keyed = (event) => controls.find((control) => control.codes?.includes(event.code));
  addEventListener("keydown", (event) => {
    const control = keyed(event), listed = event.target.matches?.("select") && !/^(Arrow|Space)/.test(event.code);
    if (!control || !active() || (typing(event) && !listed)) return;
    event.preventDefault();
    if (isHeld(control)) hold(control, true);
    else if (!event.repeat) fire(control);
  });
  addEventListener("keyup", (event) => {
    if (down.delete(keyed(event))) event.preventDefault(); // or Space would click the focused button
  });
  addEventListener("blur", () => down.clear());

  /** How far each held control is pressed, from 0 to 1, by name. */
  return function read() {
    const pad = gamepad(), levels = {};
    for (const control of controls) {
      const analogue = padLevel(pad, control.pad), button = buttons.get(control);
      if (isHeld(control)) {
        levels[control.name] = Math.max(analogue, down.has(control) || tapped.has(control) ? control.strength ?? 1 : 0);
        button?.classList.toggle("held", levels[control.name] > 0);
      } else if (analogue < 0.5) padDown.delete(control);
      else if (!padDown.has(control) && padDown.add(control)) fire(control);
      if (control.toggle) button.setAttribute("aria-pressed", !!switches[control.name]);
    }
    tapped.clear();
    return levels;
  };
}
