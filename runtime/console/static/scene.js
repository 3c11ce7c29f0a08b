// The road and the arm, drawn on a canvas from one tick's values. It imports nothing, so that an
// offline report can hold it whole. Lengths are in metres, and z is up.

const vAdd = (a, b, k = 1) => [a[0] + k * b[0], a[1] + k * b[1], a[2] + k * b[2]];
const vDot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const vCross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const vUnit = (a) => a.map((x) => x / (Math.hypot(...a) || 1));
const [ALONG_X, ALONG_Y, ALONG_Z] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const SUNWARD = vUnit([0.35, -0.5, 0.8]), NEAREST = 0.15, DEGREE = Math.PI / 180;
const isKnown = Number.isFinite, isOn = (value) => value === true || value === 1 || value === "true";

// Solids are lists of flat faces, painted from far to near. Long ones are cut up, so that they sort.

function litFace(points, normal, rgb) {
  const light = 0.68 + 0.32 * vDot(normal, SUNWARD);
  const centre = points.reduce((sum, point) => vAdd(sum, point, 1 / points.length), [0, 0, 0]);
  return { points, normal, centre, fill: `rgb(${rgb.map((c) => Math.round(c * light))})` };
}

function solidBox(centre, half, rgb, tile = Infinity) {
  const faces = [], axes = [ALONG_X, ALONG_Y, ALONG_Z];
  for (const n of [0, 1, 2]) for (const side of [-1, 1]) {
    const u = (n + 1) % 3, v = (n + 2) % 3, middle = vAdd(centre, axes[n], side * half[n]);
    const [us, vs] = [u, v].map((axis) => Math.max(1, Math.ceil((2 * half[axis]) / tile)));
    const at = (i, j) => vAdd(vAdd(middle, axes[u], half[u] * (2 * i / us - 1)), axes[v], half[v] * (2 * j / vs - 1));
    for (let i = 0; i < us; i++) for (let j = 0; j < vs; j++) {
      const corners = [at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)];
      faces.push(litFace(corners, vAdd([0, 0, 0], axes[n], side), rgb.map((c) => c - 7 * ((i + j) % 2))));
    }
  }
  return faces;
}

function solidRod(from, to, radius, rgb, sides = 8) {
  const span = vAdd(to, from, -1), along = vUnit(span), pieces = Math.ceil(Math.hypot(...span) / 2);
  const u = vUnit(vCross(along, Math.abs(along[2]) < 0.9 ? ALONG_Z : ALONG_X)), v = vCross(along, u);
  const out = (k) => vAdd(u.map((x) => x * Math.cos(2 * Math.PI * k / sides)), v, Math.sin(2 * Math.PI * k / sides));
  const at = (i, k) => vAdd(vAdd(from, span, i / pieces), out(k), radius);
  const around = [...Array(sides).keys()];
  const faces = [0, pieces].map((i) => litFace(around.map((k) => at(i, k)), along.map((x) => (i ? x : -x)), rgb));
  for (let i = 0; i < pieces; i++) for (const k of around) {
    faces.push(litFace([at(i, k), at(i + 1, k), at(i + 1, k + 1), at(i, k + 1)], out(k + 0.5), rgb));
  }
  return faces;
}

/** A camera at `eye`. `focal` is in canvas pixels. */
function lens(pen, width, height, eye, forward, up, focal) {
  const right = vUnit(vCross(forward, up)), above = vCross(right, forward);
  const local = (point) => [right, above, forward].map((axis) => vDot(vAdd(point, eye, -1), axis));
  const flat = ([x, y, z]) => [width / 2 + (focal * x) / z, height / 2 - (focal * y) / z];
  const polygon = (points, fill) => {
    const seen = points.map(local);
    pen.beginPath();
    seen.forEach((a, i) => {
      const b = seen[(i + 1) % seen.length];
      if (a[2] >= NEAREST) pen.lineTo(...flat(a));
      if (a[2] >= NEAREST !== b[2] >= NEAREST) pen.lineTo(...flat(vAdd(a, vAdd(b, a, -1), (NEAREST - a[2]) / (b[2] - a[2]))));
    });
    pen.fillStyle = fill;
    pen.fill();
  };
  const solids = (faces) => faces
    .filter((face) => vDot(face.normal, vAdd(eye, face.centre, -1)) > 0)
    .map((face) => [Math.hypot(...vAdd(face.centre, eye, -1)), face])
    .sort((a, b) => b[0] - a[0])
    .forEach(([, face]) => polygon(face.points, face.fill));
  return { polygon, solids, spot: (point) => (local(point)[2] > NEAREST ? flat(local(point)) : null) };
}

/** Words on a dark plate. `align` is 0, 0.5 or 1 for left, centre or right of x. */
function plate(pen, text, x, y, size, align = 0, fill = "#0b1526cc") {
  pen.font = `600 ${size}px system-ui, sans-serif`;
  const width = pen.measureText(text).width + size, left = x - align * width;
  pen.beginPath();
  pen.roundRect(left, y - 0.8 * size, width, 1.6 * size, size / 3);
  pen.fillStyle = fill;
  pen.fill();
  Object.assign(pen, { fillStyle: "#fff", textAlign: "left", textBaseline: "middle" });
  pen.fillText(text, left + size / 2, y + size / 20);
}

function ring(pen, [x, y], radius, stroke, thickness, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: thickness, fillStyle: fill ?? "transparent" });
  pen.fill();
  pen.stroke();
}

// The road. The trainee's front bumper is at y = 0. The cockpit adds Position and Waited.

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

function drawRoad(pen, width, height, v) {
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
  const speed = isKnown(v.Speed) ? Math.round(v.Speed) : "?", over = v.Speed > v.Limit + 3;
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

// The arm, with the measures of scenarios/canadarm/station.xml. The cockpit adds Payload, Closest,
// Target and Aims.

const ARM_JOINTS = [[[0, 0, 0], 2, 1], [[0.25082, 0, -0.175], 0, 1], [[0.175, 0, -0.25082], 2, 1], [[7.61164, 0, -0.6], 2, 1],
  [[-7.61164, 0, -0.35], 2, -1], [[-0.175, 0, -0.25082], 0, 1], [[-0.25082, 0, -0.175], 2, 1]]; // origin, axis, sense
const FIXED_CAMERAS = { port: [-1, -16, 6], starboard: [-1, 16, 6], forward: [19, 0, 5], keel: [9, 0, -5], aft: [-9, 0, 2], nadir: [-1, 0, -3] };
const ARM_CAMERAS = { elbow: [3, [0, 0, -1]], wrist: [6, [0.4, 0, -0.8]] };
const inFrame = (frame, point) => frame.axes.reduce((sum, axis, i) => vAdd(sum, axis, point[i]), frame.origin);
let stationFaces;

/** Each link's frame, and the tip, for joint angles in degrees. */
export function armPose(angles) {
  let frame = { origin: [0, 0, 4], axes: [ALONG_X, [0, -1, 0], [0, 0, -1]] };
  const frames = ARM_JOINTS.map(([origin, axis, sense], i) => {
    const angle = sense * angles[i] * DEGREE, axes = [...frame.axes], u = (axis + 1) % 3, v = (axis + 2) % 3;
    const mix = (a, b) => vAdd(frame.axes[u].map((x) => a * x), frame.axes[v], b);
    [axes[u], axes[v]] = [mix(Math.cos(angle), Math.sin(angle)), mix(-Math.sin(angle), Math.cos(angle))];
    return (frame = { origin: inFrame(frame, origin), axes });
  });
  return { frames, tip: inFrame(frame, [0, 0, -1.2]) };
}

function station() {
  const hull = [206, 212, 222], steel = [138, 148, 164];
  return (stationFaces ??= [
    ...solidBox([-1, 0, -1.6], [2, 22, 1], steel, 2.2), ...solidBox([-7, 0, 2], [0.1, 12, 7], [70, 98, 158], 3.5),
    ...solidRod([1, 0, -2.5], [7, 0, -2.5], 1.5, hull, 10), ...solidRod([9, -11.5, -2.5], [9, 11.5, -2.5], 2.1, hull, 12),
    ...solidBox([9, 0, 1], [1, 1, 1.5], hull, 1.5), ...solidRod([0, 0, -0.6], [0, 0, 4], 0.3, steel),
    ...[-8, 8].flatMap((y) => solidBox([4, y, -0.9], [3, 2.5, 0.3], [150, 164, 150], 2)),
  ]);
}

function armFaces({ frames, tip }, v) {
  const rod = (link, from, to, radius, rgb) => solidRod(inFrame(frames[link], from), inFrame(frames[link], to), radius, rgb);
  const resting = { inspect: [4, -8, 1.6], grapple: [4, -8, 1.6], none: [4, 8, 1.6] }[v.Exercise];
  const payload = v.Payload ?? (isOn(v.Held) ? vAdd(tip, ALONG_Z, -0.7) : resting), white = [290, 290, 290], joint = [255, 130, 70];
  return [
    ...rod(2, [0, 0, -0.3], [7.61164, 0, -0.3], 0.19, white), ...rod(3, [0, 0, -0.2], [-7.61164, 0, -0.2], 0.19, white),
    ...[0, 2, 3, 4, 5].flatMap((link) => rod(link, [0, 0, 0.35], [0, 0, -0.35], 0.27, joint)),
    ...rod(6, [0, 0, 0], [0, 0, -1.2], 0.2, white), ...(payload ? solidBox(payload, [0.6, 0.6, 0.6], [250, 204, 84]) : []),
  ];
}

function drawArm(pen, width, height, v, monitor) {
  pen.fillStyle = "#070c16";
  pen.fillRect(0, 0, width, height);
  const angles = ARM_JOINTS.map((_, i) => v[`Joint${i + 1}`]), pose = angles.every(isKnown) && armPose(angles);
  const camera = monitor && pose && v[`Monitor${monitor}`], size = Math.max(11, Math.min(width, 1.8 * height) / 48);
  let view = lens(pen, width, height, [31, -13, 17], vUnit([-27, 12.5, -14]), ALONG_Z, Math.min(0.9 * width, 1.45 * height));
  if (camera) {
    const [link, offset] = ARM_CAMERAS[camera] ?? [], [pan, tilt] = v.Aims?.[monitor - 1] ?? [0, 0];
    const mount = { origin: [0, 0, 0], axes: offset ? pose.frames[link].axes : [ALONG_X, ALONG_Y, ALONG_Z] };
    const toward = (t) => inFrame(mount, [Math.cos(t) * Math.cos(pan), Math.cos(t) * Math.sin(pan), Math.sin(t)]);
    const eye = offset ? inFrame(pose.frames[link], offset) : FIXED_CAMERAS[camera];
    view = lens(pen, width, height, eye, toward(tilt), toward(tilt + Math.PI / 2), (0.47 * height) / Math.tan(20 * DEGREE));
  }
  view.solids([...station(), ...(pose ? armFaces(pose, v) : [])]);
  const target = v.Target && view.spot(v.Target), closest = v.Closest && !camera && view.spot(v.Closest);
  if (target) {
    ring(pen, target, 0.6 * size, "#2fd683", 2.5);
    plate(pen, "Target", target[0] + size, target[1], 0.8 * size);
  }
  if (closest) ring(pen, closest, 0.25 * size, "#070c16", 1.5, "#ff6b72");
  if (camera) return ring(pen, [width / 2, height / 2], 0.47 * height, "#7ee2b066", 1); // what counts as in view
  for (const [name, axis] of Object.entries({ forward: ALONG_X, starboard: ALONG_Y, up: ALONG_Z })) {
    const [from, to] = [[4, 0, 2.5], vAdd([4, 0, 2.5], axis, 2.6)].map(view.spot), shift = [4.5 * size - from[0], height - 4.5 * size - from[1]];
    Object.assign(pen, { strokeStyle: "#9fb0c8", lineWidth: 1.5 });
    pen.stroke(new Path2D(`M${from[0] + shift[0]} ${from[1] + shift[1]}L${to[0] + shift[0]} ${to[1] + shift[1]}`));
    plate(pen, name, to[0] + shift[0], to[1] + shift[1], 0.75 * size, 0.2);
  }
  const near = v.Clearance < 0.9;
  if (isKnown(v.Clearance)) plate(pen, `${near ? "▲ " : ""}${v.Clearance.toFixed(2)} m clear`, size, 2 * size, 1.3 * size, 0, near ? "#a31622" : "#22304a");
  const notes = [isKnown(v.Views) && `${v.Views} ${v.Views === 1 ? "camera sees" : "cameras see"} the gap`, isOn(v.Brakes) && "Brakes on", isOn(v.Held) && "Payload held"];
  notes.filter(Boolean).forEach((note, i) => plate(pen, note, width - size, (1.8 + 2 * i) * size, 0.9 * size, 1, "#22304a"));
}

const PAINTERS = new Map([["crossing", drawRoad], ["canadarm", drawArm]]);

export const hasScene = (taskId) => PAINTERS.has(taskId);

/**
 * Draw one tick, and say whether the task has a scene. `values` go by variable name: numbers,
 * booleans, a choice's word, and null or NaN for unknown. Size the canvas with CSS, about 16:9.
 * For the arm, a `monitor` from 1 to 3 gives that monitor's picture.
 */
export function drawScene(canvas, taskId, values, monitor = 0) {
  if (!hasScene(taskId)) return false;
  const width = canvas.clientWidth || canvas.width, height = canvas.clientHeight || canvas.height;
  const scale = canvas.clientWidth ? devicePixelRatio : 1, pen = canvas.getContext("2d");
  const pixels = { width: Math.round(width * scale), height: Math.round(height * scale) };
  if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  PAINTERS.get(taskId)(pen, width, height, values, monitor);
  if (isOn(values.Collision)) plate(pen, "Collision", width / 2, height / 2, height / 12, 0.5, "#a31622");
  return true;
}
