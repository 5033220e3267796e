import { setupI18n } from '@lingui/core';
import { compileMessage } from '@lingui/message-utils/compileMessage';
import zh from './zh.json';

export interface Translator {
  /** Text, and the numbers of the template's values. Undefined where there is no translation. */
  pieces(strings: TemplateStringsArray): readonly (string | number)[] | undefined;
  /** Of a message that has no values. */
  message(id: string): string | undefined;
  count(count: number, noun: string, plural: string): string;
}

/** `Reset {0}?` */
export const idOfTemplate = (strings: readonly string[]): string =>
  strings.reduce((id, text, at) => `${id}{${at - 1}}${text}`);

export const idOfCount = (noun: string, plural: string): string => `{0, plural, one {# ${noun}} other {# ${plural}}}`;

const MARK = '\u0000';

/** The catalogue is in ICU MessageFormat, and each message is compiled when it is first needed. */
export function chinese(): Translator {
  const catalogue: Record<string, string> = zh;
  const i18n = setupI18n({ locale: 'zh', messages: { zh: {} } });
  function format(id: string, values: Record<string, unknown>): string {
    if (!(id in i18n.messages)) i18n.load('zh', { [id]: compileMessage(catalogue[id] ?? id) });
    return i18n._(id, values);
  }
  const known = new WeakMap<TemplateStringsArray, (string | number)[] | undefined>();
  // Lingui would decode the escapes in a value, so it gets marks, and people's text is put in afterwards.
  function split(strings: TemplateStringsArray): (string | number)[] | undefined {
    const id = idOfTemplate(strings);
    if (!Object.hasOwn(catalogue, id)) return undefined;
    const marks = Object.fromEntries(strings.map((_, at) => [at, `${MARK}${at}${MARK}`]));
    return format(id, marks)
      .split(MARK)
      .map((piece, at) => (at % 2 === 1 ? Number(piece) : piece));
  }
  return {
    pieces(strings) {
      if (!known.has(strings)) known.set(strings, split(strings));
      return known.get(strings);
    },
    message: (id) => (Object.hasOwn(catalogue, id) ? format(id, {}) : undefined),
    count: (count, noun, plural) => format(idOfCount(noun, plural), { 0: Math.round(count) }),
  };
}
