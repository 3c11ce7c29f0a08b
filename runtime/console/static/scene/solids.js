// Drawing solids on a canvas, as a camera sees them. Lengths are in metres, and z is up.

export const vAdd = (a, b, k = 1) => [a[0] + k * b[0], a[1] + k * b[1], a[2] + k * b[2]];
const vDot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const vCross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const vUnit = (a) => a.map((x) => x / (Math.hypot(...a) || 1));
export const [ALONG_X, ALONG_Y, ALONG_Z] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const SUNWARD = vUnit([0.35, -0.5, 0.8]), NEAREST = 0.15;
export const DEGREE = Math.PI / 180;
export const isKnown = Number.isFinite, isOn = (value) => value === true || value === 1 || value === "true";

// Solids are lists of flat faces, painted from far to near. Long ones are cut up, so that they sort.

function litFace(points, normal, rgb) {
  const light = 0.68 + 0.32 * vDot(normal, SUNWARD);
  const centre = points.reduce((sum, point) => vAdd(sum, point, 1 / points.length), [0, 0, 0]);
  return { points, normal, centre, fill: `rgb(${rgb.map((c) => Math.round(c * light))})` };
}

export function solidBox(centre, half, rgb, tile = Infinity) {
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

export function solidRod(from, to, radius, rgb, sides = 8) {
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
export function lens(pen, width, height, eye, forward, up, focal) {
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
export function plate(pen, text, x, y, size, align = 0, fill = "#0b1526cc") {
  pen.font = `600 ${size}px system-ui, sans-serif`;
  const width = pen.measureText(text).width + size, left = x - align * width;
  pen.beginPath();
  pen.roundRect(left, y - 0.8 * size, width, 1.6 * size, size / 3);
  pen.fillStyle = fill;
  pen.fill();
  Object.assign(pen, { fillStyle: "#fff", textAlign: "left", textBaseline: "middle" });
  pen.fillText(text, left + size / 2, y + size / 20);
}

export function ring(pen, [x, y], radius, stroke, thickness, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: thickness, fillStyle: fill ?? "transparent" });
  pen.fill();
  pen.stroke();
}
