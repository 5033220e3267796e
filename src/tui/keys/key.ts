import type { Key as InkKey } from 'ink';
import { own } from '../../model/lenient.ts';

export interface Mouse {
  column: number;
  row: number;
  /** Of the wheel. A click has none. */
  notches: number;
}

export interface Key {
  /** A character, or a name such as `enter`, `ctrl+n`, `alt+backspace` or `paste`. */
  name: string;
  /** What it types, if anything. */
  text?: string;
  mouse?: Mouse;
}

const NAMED = Object.entries({
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'pageup',
  pageDown: 'pagedown',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  tab: 'tab',
  backspace: 'backspace',
  delete: 'delete',
});

function typed(character: string): Key {
  const name = own({ '\r': 'enter', '\t': 'tab' }, character);
  if (name) return { name };
  if (character >= ' ') return { name: character, text: character };
  return { name: `ctrl+${String.fromCharCode(character.charCodeAt(0) + 96)}` };
}

/** Ink reports characters that arrive together as one key. */
export function keysOf(input: string, flags: InkKey): Key[] {
  const named = NAMED.find(([flag]) => flags[flag as keyof InkKey])?.[1];
  const modifiers = `${flags.meta ? 'alt+' : ''}${flags.ctrl ? 'ctrl+' : ''}${flags.shift && flags.tab ? 'shift+' : ''}`;
  return named || modifiers ? [{ name: modifiers + (named ?? input) }] : Array.from(input, typed);
}

/** What a Chinese or Japanese input method sends for these keys, and two Escapes that arrived together. */
const ALIASES = { '、': '/', '【': '[', '】': ']', '「': '[', '」': ']', 'alt+escape': 'escape' };

/** The key's name outside a text box, where `？` is `?`. */
export const commandName = ({ name }: Key): string => own(ALIASES, name) ?? name.normalize('NFKC');

const SHOWN_AS = {
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  escape: 'esc',
  backspace: 'bksp',
  pageup: 'PgUp',
  pagedown: 'PgDn',
  ' ': 'space',
};

export const keyLabel = (name: string): string => own(SHOWN_AS, name) ?? name.replace('ctrl+', '^');
