// The offline report: the same view, with all of its data at hand.
import { pageData } from "../dom.js";
import { control } from "./controls.js";
import { View } from "./view.js";

const zipped = await fetch(`data:;base64,${pageData("packed").body}`);
const packed = await new Response(zipped.body.pipeThrough(new DecompressionStream("gzip"))).json();
const lanes = Object.fromEntries(Object.entries(packed).map(([name, [steps, values]]) => {
  let microseconds = 0;
  return [name, { times: steps.map((step) => (microseconds += step) / 1e6), values }];
}));
const setup = pageData("setup");
control(new View(setup, async () => ({ start: 0, end: setup.duration, exact: true, lanes })));
