// What every page does.
import { $, toast } from "./dom.js";
import { Problem, api } from "./server.js";

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  toast(event.reason.message, "bad");
});

$("#sign-out")?.addEventListener("click", async () => {
  await api("DELETE", "/api/session");
  location.assign("/");
});
