// The frame around every page: the tabs, the language, signing in and out, and messages.

import { call } from "./api.js";
import { banner, faultStrip, shownState } from "./banner.js";
import { field, formDialog, notice, plainButton, submitButton, submitting } from "./controls.js";
import { keepListening } from "./link.js";
import * as history from "./pages/history.js";
import * as now from "./pages/now.js";
import * as roll from "./pages/roll.js";
import * as rolls from "./pages/rolls.js";
import * as setup from "./pages/setup.js";
import * as style from "./pages/style.js";
import { act, data, drawWith, openDialog, openPage, redraw, state } from "./store.js";
import { tags } from "./view.js";
import { chooseLanguage, language, languages, loadLanguage, t } from "./words.js";

const { a, dialog, div, footer, form, h2, header, main, nav, option, p, section, select, strong } = tags;
const PAGES = { now, roll, rolls, style, history, setup };
const signingIn = {};

const pageName = () => Object.keys(PAGES).find((name) => PAGES[name] === state.page);

function view() {
  const { status, link, page, own } = state;
  const { look, title } = shownState();
  document.title = `${title} · ${status?.loom ?? t("Fabric inspector")}`;
  Object.assign(document.body.dataset, { state: look, page: pageName() });
  const isLive = link === "live";
  return [
    top(),
    banner(),
    isLive && page !== now && faultStrip(status),
    // While the link is down the page stays, unseen, so that a moment's loss does not empty what is being typed.
    main({ key: location.hash, class: !isLive && "unseen" }, status && section({ id: `page-${pageName()}` }, page.view(own, data, status)), machineNote()),
    state.message && message(state.message),
    link === "signed out" ? signIn() : state.dialog?.view(state.dialog),
  ];
}

function top() {
  const tabs = { now: t("Now"), roll: t("Roll"), style: t("Style"), history: t("History"), setup: t("Set-up") };
  const tab = ([name, title]) => a({ href: `#${name}`, "aria-current": pageName().startsWith(name) && "page" }, title);
  const askToSignOut = () => openDialog(() => formDialog(t("Sign out on this tablet?"), t("Sign out"), signOut));
  return header(
    strong({ id: "loom", dir: "auto" }, state.status?.loom ?? t("Fabric inspector")),
    nav({ "aria-label": t("Pages") }, Object.entries(tabs).map(tab)),
    div({ class: "tablet" }, languageChoice(), state.status?.has_password && plainButton(t("Sign out"), askToSignOut)),
  );
}

/** Each language is offered in its own words, since whoever needs it may read no other. */
function languageChoice() {
  const choose = ({ target: { value } }) => act("language", () => chooseLanguage(value));
  const offer = ([code, { name, note }]) => option({ value: code, lang: code }, note ? `${name} (${note})` : name);
  return select({ class: "language", "aria-label": t("Language"), value: language, oninput: choose }, Object.entries(languages).map(offer));
}

function machineNote() {
  const { name, note } = languages[language];
  return note && p({ class: "quiet translation" }, `${name}: ${note}`);
}

const message = ({ text, isError }) =>
  footer(
    { class: isError && "error" },
    p({ id: "message", role: isError ? "alert" : "status" }, text),
    plainButton("✕", () => (state.message = undefined), { "aria-label": t("Close") }),
  );

function signIn() {
  const send = async () => {
    try {
      await call("POST", "session", { password: signingIn.password });
      signingIn.password = "";
    } catch (error) {
      signingIn.refused = { password: signingIn.password, why: error.message };
    }
  };
  return dialog(
    { id: "sign-in", onclose: redraw },
    form(
      { onsubmit: submitting(() => act("sign in", send)) },
      h2(t("Sign in")),
      field(t("Password"), signingIn, "password", { id: "password", type: "password", autocomplete: "current-password", required: true }),
      signingIn.refused?.password === signingIn.password && notice(signingIn.refused?.why),
      submitButton(t("Sign in"), "sign in"),
      languageChoice(),
    ),
  );
}

async function signOut() {
  await call("DELETE", "session");
}

function route() {
  const [name, ...parts] = location.hash.slice(1).split("/");
  openPage(Object.hasOwn(PAGES, name) ? PAGES[name] : now, parts);
  redraw();
}

await loadLanguage().catch(() => {}); // without the catalogues it is still of use, in English
drawWith(view);
addEventListener("hashchange", route);
addEventListener("resize", redraw);
route();
keepListening();
