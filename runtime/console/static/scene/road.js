// The road. The trainee's front bumper is at y = 0. The cockpit adds Position and Waited.
import { vAdd, ALONG_Z, isKnown, isOn, solidBox, solidRod, lens, plate, ring } from "./solids.js";

function motorCar(x, y, rgb, sideways = false) {
  const turn = ([a, b, c]) => (sideways ? [b, a, c] : [a, b, c]);
  const part = (at, half, paint) => solidBox(vAdd([x, y, 0], turn(at)), turn(half), paint);
  const wheels = [-0.8, 0.8].flatMap((a) => [-1.3, 1.3].flatMap((b) => part([a, b, 0.2], [0.12, 0.33, 0.2], [30, 32, 38])));
  return [wheels, part([0, 0, 0.62], [0.9, 2.1, 0.3], rgb), part([0, -0.2, 1.14], [0.76, 1.05, 0.22], [52, 70, 96]),
    part([0, -0.2, 1.39], [0.74, 1, 0.03], rgb)];
}

function roadside(position, line) {
  const walls = [[226, 208, 186], [205, 168, 146], [196, 205, 216], [232, 226, 212], [176, 188, 176]], faces = [];
  for (let plot = Math.floor(position / 18) - 1; plot < position / 18 + 13; plot++) for (const side of [-1, 1]) {
    const y = plot * 18 - position, kind = Math.abs(plot * 7 + side * 3 + (plot >> 2)) % 5, tall = 2.6 + (kind % 3) * 1.4;
    if (y > line - 42 && y < line + 17) continue; // so that the other road can be seen
    faces.push(...solidBox([side * 14, y, tall], [4.5, 6.5, tall], walls[kind]));
    faces.push(...solidBox([side * 6.6, y + 9, 1], [0.14, 0.14, 1], [112, 86, 62]));
    faces.push(...solidRod([side * 6.6, y + 9, 2], [side * 6.6, y + 9, 3.9], 1.05, [86, 152, 96], 6));
  }
  return faces;
}

export function drawRoad(pen, width, height, v) {
  const line = isKnown(v.Distance) ? v.Distance : 1000, position = v.Position ?? -line, lane = 1.75;
  const focal = Math.min(0.62 * width, 1.15 * height), pitch = 0.16;
  const view = lens(pen, width, height, [lane, -13, 5], [0, Math.cos(pitch), -Math.sin(pitch)], ALONG_Z, focal);
  const sky = pen.createLinearGradient(0, 0, 0, height / 2 - focal * Math.tan(pitch));
  sky.addColorStop(0, v.Weather === "bad" ? "#6f7a88" : "#74aee8");
  sky.addColorStop(1, v.Weather === "bad" ? "#b4bcc6" : "#dcecf8");
  pen.fillStyle = sky;
  pen.fillRect(0, 0, width, height);
  const patch = (x0, x1, y0, y1, fill) => view.polygon([[x0, y0, 0], [x1, y0, 0], [x1, y1, 0], [x0, y1, 0]], fill);
  patch(-4000, 4000, -20, 3000, "#93b87e");
  for (const [margin, fill] of [[2, "#c3c6c9"], [0, "#4c535d"]]) {
    patch(-3.5 - margin, 3.5 + margin, -20, 3000, fill);
    patch(-900, 900, line - margin, line + 7 + margin, fill);
  }
  for (let y = -18 - (((position % 9) + 9) % 9); y < 200; y += 9) {
    if (y + 3 < line || y > line + 7) patch(-0.08, 0.08, y, y + 3, "#f2f2ec");
  }
  patch(0.1, 3.4, line - 0.25, line + 0.25, "#f2f2ec");
  view.solids(roadside(position, line));

  const cars = [[-2.1, motorCar(lane, -2.1, [52, 118, 240])]];
  if (isKnown(v.Gap) && v.Gap < 200) cars.push([v.Gap + 2.1, motorCar(lane, v.Gap + 2.1, [240, 196, 70])]);
  const side = { right: 1, left: -1 }[v.Traffic], waited = Math.max(v.Waited ?? 0, 0);
  const other = side && [side * (waited < 7.5 ? 14 - 9.5 * (waited / 7.5) ** 2 : 4.5 - 7 * (waited - 7.5)), line + 3.5 + side * lane];
  if (other) cars.push([other[1], motorCar(...other, [232, 72, 64], true)]);
  cars.sort((a, b) => b[0] - a[0]).forEach(([, parts]) => parts.forEach(view.solids));
  for (const x of [-0.62, 0.62]) {
    const blinking = x > 0 && isOn(v.Indicator);
    view.solids(solidBox([lane + x, -4.22, 0.72], [0.22, 0.03, blinking ? 0.16 : 0.08], blinking ? [330, 240, 40] : [220, 40, 40]));
  }

  const size = Math.max(11, Math.min(width, 1.8 * height) / 48), label = other && view.spot([...other, 3 + Math.max(line, 0) / 25]);
  if (label) plate(pen, `From the ${v.Traffic}`, ...label, 0.85 * size, 0.5, "#a31622");
  const speed = isKnown(v.Speed) ? Math.round(v.Speed) : "?", over = isKnown(v.Limit) && v.Speed > v.Limit + 3;
  plate(pen, `${over ? "▲ " : ""}${speed} km/h`, size, height - 2.4 * size, 1.8 * size, 0, over ? "#a31622" : undefined);
  if (isKnown(v.Limit)) {
    ring(pen, [width - 2.8 * size, height - 2.8 * size], 1.65 * size, "#d4202c", 0.4 * size, "#fff");
    Object.assign(pen, { fillStyle: "#111", textAlign: "center", font: `700 ${1.4 * size}px system-ui, sans-serif` });
    pen.fillText(Math.round(v.Limit), width - 2.8 * size, height - 2.75 * size);
  }
  const notes = [line > -7 && line < 100 && (line > 0.5 ? `Crossing in ${Math.round(line)} m` : "At the crossing"),
    isKnown(v.Gap) && v.Gap < 100 && `Gap ${Math.round(v.Gap)} m`, isOn(v.Indicator) && "Indicating →", isOn(v.Turning) && "Turning"];
  notes.filter(Boolean).forEach((note, i) => plate(pen, note, size, (1.8 + 2 * i) * size, size));
}
