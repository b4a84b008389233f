// The History page: what was woven, and which kinds of defect cost the most, by day, shift and style.

import { withQuery } from "../api.js";
import { actions, choiceField, field, figure, heading, plainButton, quiet, row, trouble } from "../controls.js";
import { kindName, percent, rateTitle } from "../terms.js";
import { tags } from "../view.js";
import { number, t, usesDecimalComma, when } from "../words.js";

const { a, bdi, div, dl, h2, h3, progress, small, table, td, th } = tags;
const MOST_DAYS_SHOWN = 62;

/** `today` is the mill's, which goes on until its night shift ends. */
const firstOf = (days, today) => new Date(Date.parse(today) - (days - 1) * 86_400_000).toISOString().slice(0, 10);

export const start = () => ({ since: undefined, until: "", style: "", styles: new Set(), by: "day" });

// A year that is being typed passes through 0002 and 0020.
const isDay = (day) => /^(19[7-9]\d|2\d\d\d)-/.test(day);
const query = ({ since, until, style }) => ({ since, until: isDay(until) ? until : undefined, style });

export function needs(own, _data, { today }) {
  own.since ??= firstOf(7, today);
  const noteStyles = ({ by_style }) => by_style.forEach(({ style }) => style && own.styles.add(style));
  return { history: isDay(own.since) && { path: withQuery("history", query(own)), everyMs: 60_000, onAnswer: noteStyles } };
}

export function view(own, { history }, { today }) {
  const period = (title, days) =>
    plainButton(title, () => Object.assign(own, { since: firstOf(days, today), until: "" }), { "aria-pressed": `${own.since === firstOf(days, today) && !own.until}` });
  const styles = new Map([["", t("All styles")], ...[...own.styles].sort().map((style) => [style, style])]);
  return [
    heading(h2(t("History")), actions(period(t("Today"), 1), period(t("Week"), 7), period(t("Month"), 30), period(t("Year"), 365))),
    div({ class: "actions filters" }, field(t("From"), own, "since", { type: "date" }), field(t("To"), own, "until", { type: "date" }), choiceField(t("Style"), own, "style", styles)),
    trouble("history"),
    history && [
      totals(history.total),
      !history.clock_was_set && quiet(t("The inspector’s clock was not set, so the times may be wrong.")),
      ranking(history.kinds),
      breakdown(own, history),
    ],
  ];
}

const minutes = (seconds) => t("{count} min", { count: number(seconds / 60) }).replace(" ", "\u00a0");
const rate = ({ points_per_100_m2: value }) => (value === null ? "–" : number(value, 1));
const inspected = ({ inspected_percent: share, unknown_lengths }) => (unknown_lengths ? t("unknown length") : share === null ? "–" : percent(share));
const costName = (kind) => (kind === "fault" ? t("Faults of the inspector") : kindName(kind));

const totals = (total) =>
  dl(
    { class: "figures row" },
    figure("history-metres", t("Woven, m"), number(total.metres)),
    figure("history-rate", rateTitle("m"), rate(total)),
    figure("history-inspected", t("Inspected"), total.unknown_lengths ? small(inspected(total)) : inspected(total)),
    figure("history-stops", t("Stops"), total.stops, " ", small(`(${minutes(total.stopped_s)})`)),
  );

function ranking(kinds) {
  const line = ({ kind, defects, points, share_percent, stops, stopped_s }) =>
    row(td, costName(kind), [progress({ value: (share_percent ?? 0) / 100 }), percent(share_percent ?? 0, 0)], points, defects, stops ? `${stops}\u00a0(${minutes(stopped_s)})` : 0);
  return div(
    { class: "card" },
    h3(t("What costs the most")),
    kinds.length ? div({ class: "wide" }, table({ id: "ranking" }, row(th, t("Kind"), t("Share"), t("Points"), t("Defects"), t("Stops")), kinds.map(line))) : quiet(t("None so far.")),
  );
}

function breakdown(own, history) {
  const titles = { day: t("Day"), shift: t("Shift"), style: t("Style") };
  const days = [...history.by_day].reverse();
  const rows = { day: days.slice(0, MOST_DAYS_SHOWN), shift: history.by_shift, style: history.by_style }[own.by];
  const name = ({ day, shift, style }) => (day ? when(`${day}T12:00`, { dateStyle: "medium" }) : bdi(shift ?? (style || t("No style"))));
  const line = (figures) => row(td, name(figures), number(figures.metres), rate(figures), inspected(figures), figures.stops, figures.kinds.length ? costName(figures.kinds[0].kind) : "–");
  const address = (format, more) => withQuery(`/api/history.${format}`, { ...query(own), ...more });
  return div(
    { class: "card" },
    heading(
      actions(Object.entries(titles).map(([by, title]) => plainButton(title, () => (own.by = by), { "aria-pressed": `${own.by === by}` }))),
      actions(
        a({ class: "button", target: "_blank", href: address("html", { inline: true }) }, t("View and print")),
        a({ class: "button", download: true, href: address("csv", { decimal_comma: usesDecimalComma() }) }, "CSV"),
      ),
    ),
    div({ class: "wide" }, table({ id: "breakdown" }, row(th, titles[own.by], t("Woven, m"), rateTitle("m"), t("Inspected"), t("Stops"), t("Worst kind")), rows.map(line))),
    own.by === "day" && days.length > MOST_DAYS_SHOWN && quiet(t("The downloads have the earlier days.")),
  );
}
