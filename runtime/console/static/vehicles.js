// For each task that the cockpit drives: its controls, what they send, and its instruments.
import { $, el } from "./dom.js";
import { drawScene } from "./scene.js";

const control = (name, label, key, codes, pad, more) => ({ name, label, key, codes: codes.split(" "), pad, ...more });
const toggle = { toggle: true };

function car() {
  const switches = {};
  let turning = false;
  return {
    switches,
    briefing: "Keep to the limit, give way to the right, and indicate before you turn. Hold ↑ to go and ↓ to brake. The car steers itself.",
    reset: () => Object.assign(switches, { indicator: false }),
    controls: [
      control("brake", "Brake", "↓", "ArrowDown KeyS", 6, { strength: 0.45 }),
      control("stop", "Emergency stop", "Space", "Space", 1),
      control("indicator", "Indicate", "→", "ArrowRight KeyD", 5, toggle),
      control("throttle", "Accelerate", "↑", "ArrowUp KeyW", 7, { strength: 0.9 }),
    ],
    send: (held) => ({ throttle: held.throttle, brake: Math.max(held.brake, held.stop), ...switches }),
    readings: (v) => ({ Speed: `${v.Speed.toFixed(0)} km/h`, Limit: `${v.Limit} km/h`, Traffic: v.Traffic === "none" ? "none" : `from the ${v.Traffic}` }),
    draw(v) {
      if (turning && !v.Turning) switches.indicator = false; // it cancels itself after the turn
      turning = v.Turning;
      drawScene($("#scene"), "crossing", v);
    },
  };
}

function arm() {
  const CAMERAS = ["port", "starboard", "forward", "elbow", "wrist", "keel", "aft", "nadir"], switches = {};
  const monitors = [0, 1, 2].map((i) => {
    const canvas = el("canvas", { role: "img", "aria-label": `Monitor ${i + 1}` });
    const onchange = (event) => choose(i, +event.target.value);
    const list = el("select", { "aria-label": `Camera of monitor ${i + 1}`, onchange }, CAMERAS.map((name, value) => el("option", { value }, name)));
    const steer = el("button", { type: "button", class: "small", "aria-label": `Pan monitor ${i + 1}`, onclick: () => (switches.monitor = i) }, "Pan");
    $("#monitors").append(el("div", {}, canvas, el("div", { class: "row" }, el("kbd", {}, i + 1), list, steer)));
    return { canvas, list, steer };
  });
  function choose(monitor, camera) {
    switches.monitors[(switches.monitor = monitor)] = monitors[monitor].list.value = camera;
  }
  const nextCamera = (monitor) => choose(monitor, (switches.monitors[monitor] + 1) % CAMERAS.length);
  const way = (metres, plus, minus) => (Math.abs(metres) < 0.03 ? "there" : `${Math.abs(metres).toFixed(2)} m ${metres > 0 ? plus : minus}`);
  return {
    switches,
    briefing: "Choose cameras that show the gap (1, 2, 3), release the brakes (B), and fly to the target. Within 2 m of the station, use fine control (F).",
    reset() {
      Object.assign(switches, { brakes: true, snares: false, rigid: false, fine: false, joint: 0, aim: 0, monitors: [] });
      [2, 1, 0].forEach((monitor) => choose(monitor, 5 + monitor));
    },
    controls: [
      control("port", "Port", "←", "ArrowLeft", [0, -1]), control("starboard", "Starboard", "→", "ArrowRight", [0, 1]),
      control("aft", "Aft", "↑", "ArrowUp", [1, -1]), control("forward", "Forward", "↓", "ArrowDown", [1, 1]),
      control("up", "Up", "W", "KeyW", 7), control("down", "Down", "S", "KeyS", 6),
      control("fine", "Fine", "F", "KeyF", 4, toggle), control("brakes", "Brakes", "B", "KeyB", 1, toggle),
      control("snares", "Snares", "G", "KeyG", 2, toggle), control("rigid", "Rigidize", "R", "KeyR", 3, toggle),
      control("joint", "Next joint", "N", "KeyN", 8, { press: () => (switches.joint = (switches.joint + 1) % 8) }),
      control("aim", "Aim at gap", "T", "KeyT", 5, { press: () => switches.aim++ }),
      control("left", "Pan left", "J", "KeyJ", [2, -1]), control("right", "Pan right", "L", "KeyL", [2, 1]),
      control("raise", "Tilt up", "I", "KeyI", [3, -1]), control("lower", "Tilt down", "K", "KeyK", [3, 1]),
      ...[0, 1, 2].map((i) => control(`monitor${i}`, null, null, `Digit${i + 1}`, [14, 12, 15][i], { press: () => nextCamera(i) })),
    ],
    send: (held) => ({
      ...switches,
      move: [held.forward - held.aft, held.starboard - held.port, held.up - held.down],
      pan: [held.left - held.right, held.raise - held.lower],
    }),
    readings: (v) => ({
      ...(v.Offset && { Along: way(v.Offset[0], "forward", "aft"), Across: way(v.Offset[1], "starboard", "port"), Height: way(v.Offset[2], "up", "down") }),
      Clearance: `${v.Clearance.toFixed(2)} m`,
      "Tip speed": `${v.TipSpeed.toFixed(2)} m/s`,
      "On the fixture": v.Aligned ? "yes" : "no",
      Control: switches.joint ? `joint ${switches.joint}, by ← →` : "the tip",
    }),
    draw(v) {
      drawScene($("#scene"), "canadarm", v);
      monitors.forEach(({ canvas, steer }, i) => {
        drawScene(canvas, "canadarm", v, i + 1);
        steer.setAttribute("aria-pressed", switches.monitor === i);
      });
    },
  };
}

export const VEHICLES = { crossing: car, canadarm: arm };
