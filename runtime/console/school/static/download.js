import { Problem, el } from "../lib.js";

/** Save the server's answer as a file, or throw its refusal. */
export async function download(path, options, name) {
  const response = await fetch(path, options).catch(() => {
    throw new Problem("The server cannot be reached.");
  });
  if (!response.ok) throw new Problem(String((await response.json()).detail));
  const href = URL.createObjectURL(await response.blob());
  name ??= response.headers.get("content-disposition").split('"')[1];
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
