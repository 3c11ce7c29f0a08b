// What every page does.
import { $, Problem, api, toast } from "./lib.js";

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  toast(event.reason.message, "bad");
});

$("#sign-out")?.addEventListener("click", async () => {
  await api("DELETE", "/api/session");
  location.assign("/");
});
