// The arm, with the measures of scenarios/canadarm/station.xml. The cockpit adds Payload, Closest,
// Target and Aims.
import { vAdd, vUnit, ALONG_X, ALONG_Y, ALONG_Z, DEGREE, isKnown, isOn, solidBox, solidRod, lens, plate, ring } from "./solids.js";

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

export function drawArm(pen, width, height, v, monitor) {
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
