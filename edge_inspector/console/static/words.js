// The tablet's language. The English words are the keys of the catalogues in ../locales.

const CHOICE = "inspector-language";
export let language = "en";
export const languages = { en: { name: "English" } };
let catalogue = { words: {} };
let locale;

const filled = (words, figures) => words.replace(/\{(\w+)\}/g, (_, name) => figures[name] ?? "");
const entry = (words) => (Object.hasOwn(catalogue.words, words) ? catalogue.words[words] : undefined);

export const t = (words, figures = {}) => filled(entry(words) ?? words, figures);

/** `count` chooses the plural form, and fills {count}. */
export function tn(one, many, count, figures = {}) {
  const form = catalogue.plural_forms?.[count < 100 ? count : 100 + (count % 100)];
  return filled(entry(one)?.[form] ?? (count === 1 ? one : many), { count, ...figures });
}

/** With the language's decimal mark, and never grouped: "1.200" would be read two ways. */
export const number = (value, digits = 0, mostDigits = digits) =>
  (Number(value.toFixed(mostDigits)) || 0).toLocaleString(language, { minimumFractionDigits: digits, maximumFractionDigits: mostDigits, useGrouping: false });

/** Spreadsheets follow the tablet's own region, whatever language the console is in. */
export const usesDecimalComma = () => (1.5).toLocaleString().includes(",");

export const when = (time, parts = { dateStyle: "medium", timeStyle: "short" }) => new Date(time).toLocaleString(locale, parts);

/** The language chosen on this tablet, or else the first of the browser's that there is a catalogue for. */
export async function loadLanguage() {
  const fetched = async (path) => (await fetch(path, { signal: AbortSignal.timeout(5000) })).json();
  Object.assign(languages, await fetched("/words"));
  const base = (tag) => tag?.split("-")[0];
  const chosen = [localStorage.getItem(CHOICE), ...navigator.languages].map(base).find((code) => code in languages) ?? "en";
  catalogue = chosen === "en" ? { words: {} } : await fetched(`/words/${chosen}`);
  language = document.documentElement.lang = chosen;
  locale = navigator.languages.find((tag) => base(tag) === chosen && !tag.includes("@")) ?? chosen;
}

export function chooseLanguage(code) {
  localStorage.setItem(CHOICE, code);
  return loadLanguage();
}
