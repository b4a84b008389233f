// The list of rolls, newest first, and finding one by name or date.

import { withQuery } from "../api.js";
import { actions, field, heading, nameField, plainButton, quiet, titled, trouble } from "../controls.js";
import { along, rate, verdict } from "../terms.js";
import { tags } from "../view.js";
import { t, tn, when } from "../words.js";

const { a, bdi, div, h2 } = tags;
const PAGE_SIZE = 10;

export const start = () => ({ search: "", from: "", to: "", offset: 0 });

/** Days are the tablet's own. */
function midnight(day, daysLater = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.getFullYear() >= 1971 && time.getFullYear() < 9999 ? time.toISOString() : undefined;
}

export function needs(own, _data, status) {
  const wanted = withQuery("rolls", { search: own.search.trim(), since: midnight(own.from), until: midnight(own.to, 1) });
  if (wanted !== own.wanted) Object.assign(own, { wanted, offset: 0 });
  const path = `${wanted}${wanted.includes("?") ? "&" : "?"}offset=${own.offset}`;
  return { found: { path, everyMs: 30_000, version: status.roll.id } };
}

export function view(own, { found }) {
  const goTo = (title, offset, isPossible) => plainButton(title, () => (own.offset = offset), { disabled: !isPossible });
  return [
    heading(
      h2(t("Rolls")),
      div(
        { class: "actions search" },
        nameField(t("Name, order or customer"), own, "search", { id: "search", type: "search" }),
        field(t("From"), own, "from", { id: "from", type: "date" }),
        field(t("To"), own, "to", { id: "to", type: "date" }),
      ),
    ),
    trouble("found"),
    found && [
      heading(
        quiet(found.total ? t("{first} to {last} of {total}", { first: found.offset + 1, last: found.offset + found.rolls.length, total: found.total }) : t("No roll matches.")),
        actions(
          goTo(t("Newest"), 0, found.offset > 0),
          goTo(t("Newer"), Math.max(found.offset - PAGE_SIZE, 0), found.offset > 0),
          goTo(t("Older"), found.offset + PAGE_SIZE, found.offset + PAGE_SIZE < found.total),
        ),
      ),
      div({ id: "rolls", class: "list" }, found.rolls.map(entry)),
    ],
  ];
}

function entry(roll) {
  const { unit, points_limit } = roll.rules;
  const names = [roll.styles.join(", ") || t("No style"), roll.order_number, roll.customer].filter(Boolean).map((name) => [bdi(name), " · "]);
  const score = t("{rate} per 100 {unit}²", { rate: rate(roll.grade, points_limit), unit });
  return a(
    { key: roll.id, href: `#roll/${roll.id}` },
    titled(roll.name, names, `${along(roll.length_mm, unit)} · ${roll.ended_at ? when(roll.ended_at) : t("on the loom")}`),
    div(verdict(roll.grade, roll.doubtful_count), quiet(`${tn("{count} defect", "{count} defects", roll.defect_count)} · ${score}`)),
  );
}
