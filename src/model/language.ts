import type { Translator } from '../locales/translator.ts';

export const LANGUAGES = ['en', 'zh'] as const;
export type Language = (typeof LANGUAGES)[number];

const MOST_REMEMBERED = 10_000;

const translators = new Map<Language, Translator>();
/** Undefined for English, which is in the source. */
let translator: Translator | undefined;
/** By what was said in another language, the way to say it in English. The oldest are forgotten. */
let origins = new Map<string, () => string>();
let olderOrigins = new Map<string, () => string>();

/** `--lang`, or else the first of the variables that is set. JSON is the same in every language. */
export function languageOf(words: readonly string[], env: Readonly<Record<string, string | undefined>>): Language {
  const flags = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  if (flags.includes('--json')) return 'en';
  const asked = flags
    .map((word, at) => (word === '--lang' ? flags[at + 1] : /^--lang=(.*)/.exec(word)?.[1]))
    .findLast(Boolean);
  const locale = asked || env.CLAWSCOPE_LANG || env.LC_ALL || env.LC_MESSAGES || env.LANG;
  return /^zh(?![a-z])/i.test(locale ?? '') ? 'zh' : 'en';
}

export async function loadLanguage(language: Language): Promise<void> {
  if (language === 'en' || translators.has(language)) return;
  translators.set(language, (await import('../locales/translator.ts')).chinese());
}

/** Before any other module is loaded, since those word their tables as they load. */
export async function setLanguage(language: Language): Promise<void> {
  await loadLanguage(language);
  translator = translators.get(language);
  if (translator) await import('../locales/zod.ts');
}

export const isTranslating = (): boolean => translator !== undefined;

/** Words something in a language that has been loaded, whatever the screen's is. */
export function inLanguage<T>(language: Language, say: () => T): T {
  const usual = translator;
  translator = translators.get(language);
  try {
    return say();
  } finally {
    translator = usual;
  }
}

function remembered(said: string, english: () => string): string {
  if (origins.size >= MOST_REMEMBERED) {
    olderOrigins = origins;
    origins = new Map();
  }
  origins.set(said, english);
  return said;
}

function interleaved(strings: readonly string[], values: readonly unknown[]): string {
  let text = strings[0] ?? '';
  for (let at = 0; at < values.length; at++) text += `${values[at]}${strings[at + 1]}`;
  return text;
}

/** A template's pieces in the order of the language: text, and the numbers of its values. Undefined for English. */
export const piecesOf = (strings: TemplateStringsArray): readonly (string | number)[] | undefined =>
  translator?.pieces(strings);

const isHan = (character = ''): boolean => /\p{Script=Han}/u.test(character);

/** A translation leaves a space beside a value, which Latin text needs and Chinese does not. */
function closedUp(texts: readonly string[], at: number): string {
  const text = texts[at] ?? '';
  const start = text[0] === ' ' && isHan(text[1]) && isHan(texts[at - 1]?.at(-1)) ? 1 : 0;
  const end = text.at(-1) === ' ' && isHan(text.at(-2)) && isHan(texts[at + 1]?.[0]) ? -1 : undefined;
  return text.slice(start, end);
}

/** Marks text for people: t`Reset ${name}?`. Its translation is in src/locales, under `Reset {0}?`. */
export function t(strings: TemplateStringsArray, ...values: unknown[]): string {
  const pieces = piecesOf(strings);
  if (!pieces) return interleaved(strings, values);
  const texts = pieces.map((piece) => (typeof piece === 'string' ? piece : `${values[piece]}`));
  const said = texts.map((text, at) => (typeof pieces[at] === 'string' ? closedUp(texts, at) : text)).join('');
  return remembered(said, () =>
    interleaved(
      strings,
      values.map((value) => (value === said ? value : inEnglish(`${value}`))),
    ),
  );
}

/** A whole message, given in English. It stays so where the catalogue lacks it. */
export function translated(english: string): string {
  const said = translator?.message(english);
  return said === undefined ? english : remembered(said, () => english);
}

/** The translation of a number of things, given how English says it. */
export const translatedCount = (count: number, noun: string, plural: string, english: string): string =>
  translator ? remembered(translator.count(count, noun, plural), () => english) : english;

/**
 * What clawscope has just said, for a log, a transcript or a model, which are the same in every language.
 * Only for its own words: someone's message may happen to be one of them.
 */
export function inEnglish(said: string): string {
  if (origins.size === 0) return said;
  const parts = said.split(/([\s,.:;()"])/);
  let english = '';
  for (let start = 0, end = parts.length; start < parts.length; end--) {
    const stretch = parts.slice(start, end).join('');
    const origin = /[^ -~]/.test(stretch) ? (origins.get(stretch) ?? olderOrigins.get(stretch)) : () => stretch;
    if (!origin && end > start + 1) continue;
    english += origin?.() ?? stretch;
    start = end;
    end = parts.length + 1;
  }
  return english;
}

/** A fixed message in each language that has been loaded, to be found by any of them. */
export function inEveryLanguage(said: string): string {
  const english = inEnglish(said);
  return [english, ...[...translators.values()].map((one) => one.message(english) ?? '')].join('\n');
}
