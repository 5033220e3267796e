import { graphemes } from '../../view/line.ts';
import type { Key } from '../keys/key.ts';

/** A text, on the two sides of its caret. */
export interface Editing {
  before: string;
  after: string;
}

/** Enough to hold the longest emoji, or a word, on one side of the caret. */
const NEARBY = 64;

let words: Intl.Segmenter | undefined;

/** Words as the language has them, so that Chinese is not one long word. What lies between two goes with them. */
function wordLength(text: string, direction: 1 | -1): number {
  words ??= new Intl.Segmenter(undefined, { granularity: 'word' });
  const segments = Array.from(words.segment(direction > 0 ? text.slice(0, NEARBY) : text.slice(-NEARBY)));
  let length = 0;
  for (const { segment, isWordLike } of direction > 0 ? segments : segments.reverse()) {
    length += segment.length;
    if (isWordLike || /\p{Extended_Pictographic}/u.test(segment)) break;
  }
  return length * direction;
}

/** How far each kind of step takes the caret. It moves by whole characters, so an emoji is never split. */
const STEPS = {
  back: ({ before }) => -(graphemes(before.slice(-NEARBY)).at(-1)?.length ?? 0),
  forward: ({ after }) => graphemes(after.slice(0, NEARBY))[0]?.length ?? 0,
  wordBack: ({ before }) => wordLength(before, -1),
  wordForward: ({ after }) => wordLength(after, 1),
  spaceBack: ({ before }) => -(/\S*\s*$/.exec(before.slice(-NEARBY))?.[0].length ?? 0),
  lineStart: ({ before }) => before.lastIndexOf('\n') + 1 - before.length,
  lineEnd: ({ after }) => `${after}\n`.indexOf('\n'),
  lineAbove: ({ before }) => (before.includes('\n') ? before.lastIndexOf('\n') - before.length : 0),
  lineBelow: ({ after }) => (after.includes('\n') ? `${after}\n`.indexOf('\n', after.indexOf('\n') + 1) : 0),
} satisfies Record<string, (text: Editing) => number>;

type Bindings = Partial<Record<keyof typeof STEPS, string[]>>;

const MOVES: Bindings = {
  back: ['left', 'ctrl+b'],
  forward: ['right', 'ctrl+f'],
  wordBack: ['alt+b', 'alt+left', 'ctrl+left'],
  wordForward: ['alt+f', 'alt+right', 'ctrl+right'],
  lineStart: ['home', 'ctrl+a'],
  lineEnd: ['end', 'ctrl+e'],
  lineAbove: ['up'],
  lineBelow: ['down'],
};

const ERASES: Bindings = {
  back: ['backspace'],
  forward: ['delete', 'ctrl+d'],
  wordBack: ['alt+backspace', 'ctrl+backspace'],
  wordForward: ['alt+d', 'alt+delete', 'ctrl+delete'],
  spaceBack: ['ctrl+w'],
  lineStart: ['ctrl+u'],
  lineEnd: ['ctrl+k'],
};

function distanceOf(bindings: Bindings, name: string, text: Editing): number {
  const step = Object.entries(bindings).find(([, keys]) => keys.includes(name))?.[0];
  return step ? STEPS[step as keyof Bindings](text) : 0;
}

/** Undefined for a key that does nothing here. */
export function edited(text: Editing, key: Key): Editing | undefined {
  const { before, after } = text;
  if (key.text !== undefined) return { before: before + key.text, after };
  const [erased, moved] = [distanceOf(ERASES, key.name, text), distanceOf(MOVES, key.name, text)];
  if (erased !== 0)
    return erased < 0 ? { before: before.slice(0, erased), after } : { before, after: after.slice(erased) };
  if (moved < 0) return { before: before.slice(0, moved), after: before.slice(moved) + after };
  return moved > 0 ? { before: before + after.slice(0, moved), after: after.slice(moved) } : undefined;
}
