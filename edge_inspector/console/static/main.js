// The state banner, and the choice of page.

import { call, get } from "./api.js";
import { $, action, fill, say } from "./dom.js";
import * as now from "./now.js";
import * as roll from "./roll.js";
import * as rolls from "./rolls.js";
import * as setup from "./setup.js";
import * as style from "./style.js";

const PAGES = { now, roll, rolls, style, setup };
const POLL_MS = 500;
const STALE_MS = 3000;
const TITLES = { running: "Running", starting: "Starting", standing: "Standing", trial: "Trial", alarm: "Alarm", fault: "Fault" };

let status;
let heardAt = Date.now();
let page;
let refreshedAt = 0;
let refreshing = null;

function showBanner(state, title, detail) {
  document.body.dataset.state = state;
  $("state-icon").setAttribute("href", `#icon-${state === "starting" ? "standing" : state}`);
  fill("state", title);
  fill("state-detail", detail);
  document.title = `${title} · ${$("loom").textContent}`;
}

function describe({ state, alarm, faults, trial, stop }) {
  const sentences = [];
  if (faults.length) sentences.push(page === now ? "The inspector needs attention" : faults[0].message);
  if (alarm && alarm !== stop) sentences.push(alarm);
  if (stop) sentences.push(`${trial ? "The loom would be stopped" : "The loom is stopped"}: ${stop}`);
  if (state === "running") sentences.push("Inspecting");
  if (state === "starting") sentences.push("Not inspecting yet");
  if (state === "standing") sentences.push("The cloth is not moving");
  if (trial) sentences.push(`${state === "trial" ? "" : "on trial: "}defects are recorded, but nothing sounds, marks or stops`);
  return sentences.map((text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".")).join(" ");
}

function showStatus() {
  fill("loom", status.loom);
  showBanner(status.state, TITLES[status.state], describe(status));
  $("acknowledge").hidden = !status.alarm && !status.stop;
  page.show?.(status);
}

function showOffline(title, detail) {
  status = undefined;
  showBanner("offline", title, detail);
  $("acknowledge").hidden = true;
}

function checkFreshness() {
  if (Date.now() - heardAt < STALE_MS || $("sign-in").open) return;
  const since = new Date(heardAt).toLocaleTimeString();
  showOffline("No connection", `Nothing heard since ${since}. The cloth may not be inspected.`);
}

/** A page's slower data. It never holds up the banner. */
async function refreshPage() {
  if (!status || refreshing === page || Date.now() - refreshedAt < (page.REFRESH_MS ?? 2000)) return;
  refreshing = page;
  refreshedAt = Date.now();
  try {
    await page.refresh(status);
  } catch (error) {
    if (![0, 401, 503].includes(error.status)) say(error.message, true); // the banner reports those three
  } finally {
    refreshing = null;
  }
}

async function poll() {
  try {
    if (document.hidden || $("sign-in").open) return;
    const before = status;
    status = await get("status", {}, STALE_MS);
    if (status.alarm !== before?.alarm) refreshedAt = 0; // so that an alarm is not shown beside the defect before it
    heardAt = Date.now();
    showStatus();
    refreshPage();
  } catch (error) {
    if (error.status === 401) {
      showOffline("Signed out", "Sign in to see the loom.");
      $("sign-in").showModal();
    } else if (error.status === 503) {
      heardAt = Date.now();
      showOffline("Not working", `${error.message} The cloth is not being inspected.`);
    }
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

function route() {
  const [asked, argument] = location.hash.slice(1).split("/");
  const chosen = Object.keys(PAGES).includes(asked) ? asked : "now";
  page = PAGES[chosen];
  document.body.dataset.page = chosen;
  for (const each of Object.keys(PAGES)) $(`page-${each}`).hidden = each !== chosen;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = `#${chosen}`.startsWith(link.hash) ? "page" : null;
  }
  page.open?.(argument);
  refreshedAt = 0;
  refreshing = null;
  if (status) showStatus();
  refreshPage();
}

$("acknowledge").onclick = action(() => call("POST", "acknowledge"));
$("sign-in-form").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await call("POST", "session", { password: $("password").value });
    location.reload();
  } catch (error) {
    fill("sign-in-error", error.message);
  }
};
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", checkFreshness); // a tablet that wakes must not show an old state
setInterval(checkFreshness, 250);
route();
poll();
