const FULL_WIDTH_SHIFT = 0xfee0;

/** A character that ASCII has, in both of its widths. Any other, alone. */
export function inBothWidths(character: string): string[] {
  const narrow = /[\uff01-\uff5e\u3000]/.test(character) ? character.normalize('NFKC') : character;
  if (narrow === ' ') return [narrow, '\u3000'];
  return /[!-~]/.test(narrow) ? [narrow, String.fromCharCode(narrow.charCodeAt(0) + FULL_WIDTH_SHIFT)] : [character];
}

/** Finds this text in any case and width. The match is its one group. */
export function patternOf(sought: string): RegExp {
  const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return new RegExp(`(${[...sought].map((one) => `[${inBothWidths(one).map(escaped).join('')}]`).join('')})`, 'iu');
}

/** Text without the differences that nobody searches by: case and width. */
export const searchable = (text: string): string => text.normalize('NFKC').toLowerCase();

const HAN_NAME = /(\p{Script=Han}{1,3}) (\p{Script=Han}{1,2})/gu;

/** Chat apps put the family name last, as in `娜 李`, where people write `李娜`. */
export const withNamesReversed = (text: string): string => text.replace(HAN_NAME, '$& $1$2 $2$1');

/** The items whose text holds every typed word. */
export function havingWords<T>(items: readonly T[], typed: string, textOf: (item: T) => string): readonly T[] {
  if (typed === '') return items;
  const words = searchable(typed).split(/\s+/);
  return items.filter((item) => {
    const text = textOf(item);
    const spelled = /^[ -~\n]*$/.test(text) ? text.toLowerCase() : withNamesReversed(searchable(text));
    return words.every((word) => spelled.includes(word));
  });
}
