import { fold } from '../model/lenient.ts';

/** `same`: one name is the other or a part of it. `alike`: it may be, as with `Chris` and `Christina`. */
type Likeness = 'same' | 'alike' | 'different';

/** These scripts put no space between the parts of a name. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}]/u;

const wordsOf = (name: string): string[] => fold(name.normalize('NFKC')).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [fold(name)];

const unaccented = (name: string): string => name.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');

/** A name without case, width, spacing and punctuation. */
const bareName = (name: string): string => wordsOf(name).join('');

/** Whether `part` is `whole`, some of its words, or those and an initial. */
export function isPartOfName(part: string, whole: string): boolean {
  const [words, others] = [wordsOf(part), wordsOf(whole)];
  const bare = words.join('');
  if (words.every((word) => others.includes(word))) return true;
  // Such a name is also written with its family name first.
  const orders = [others.join(''), others.toReversed().join('')];
  if (UNSPACED.test(bare) && bare.length > 1 && orders.some((joined) => joined.includes(bare))) return true;
  return others.some((_, start) => {
    const rest = others.slice(start);
    const isWholeWords = rest.some((_, end) => rest.slice(0, end + 1).join('') === bare);
    return isWholeWords || (words.length > 1 && words.at(-1)?.length === 1 && rest.join('').startsWith(bare));
  });
}

const SHORTEST_TELLING_WORD = 5;

/** People make handles out of a part of their name: `harrowgate` for Ines Harrow. */
function isHandleOf(handle: string, name: string): boolean {
  const [only = '', another] = wordsOf(handle);
  if (another !== undefined || UNSPACED.test(only)) return false;
  return wordsOf(name).some((word) => word.length >= SHORTEST_TELLING_WORD && only.includes(word));
}

function likeness(one: string, other: string): Likeness {
  if (isPartOfName(one, other) || isPartOfName(other, one)) return 'same';
  const [a, b] = [unaccented(one), unaccented(other)];
  const isWithin = bareName(a).includes(bareName(b)) || bareName(b).includes(bareName(a));
  return isWithin || isHandleOf(a, b) || isHandleOf(b, a) || isPartOfName(a, b) || isPartOfName(b, a)
    ? 'alike'
    : 'different';
}

/** The closest that any name of one sender comes to any name of the other. A word in common counts for nothing. */
export function compareNames(these: readonly string[], those: readonly string[]): Likeness {
  const found = these.flatMap((one) => those.map((other) => likeness(one, other)));
  return found.includes('same') ? 'same' : found.includes('alike') ? 'alike' : 'different';
}
