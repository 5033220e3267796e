export interface Key {
  /** A character, or a name such as `enter`, `ctrl+n`, `wheeldown` or `paste`. */
  name: string;
  /** What it types, if anything. */
  text?: string;
  /** Where the pointer is, from 0. */
  column?: number;
}

const ESC = '\u001b';
const PASTE_START = `${ESC}[200~`;
const PASTE_END = `${ESC}[201~`;

const NAMES = new Map(
  Object.entries({
    '\r': 'enter',
    '\t': 'tab',
    '\u007f': 'backspace',
    '\b': 'backspace',
    [ESC]: 'escape',
    [`${ESC}\r`]: 'alt+enter',
  }),
);

/** By what follows `ESC [` or `ESC O`. */
const SEQUENCE_NAMES = new Map(
  Object.entries({
    A: 'up',
    B: 'down',
    C: 'right',
    D: 'left',
    H: 'home',
    F: 'end',
    Z: 'shift+tab',
    '1~': 'home',
    '7~': 'home',
    '4~': 'end',
    '8~': 'end',
    '3~': 'delete',
    '5~': 'pageup',
    '6~': 'pagedown',
    '1;5C': 'ctrl+right',
    '1;5D': 'ctrl+left',
  }),
);

const TOKEN = new RegExp(String.raw`${ESC}\[[0-?]*[ -/]*[@-~]|${ESC}O[A-Z]|${ESC}\r|[^]`, 'uy');
const UNFINISHED = new RegExp(String.raw`${ESC}\[[0-?]*$`, 'y');

function keyOf(token: string): Key | undefined {
  const named = NAMES.get(token);
  if (named) return { name: named };
  if (!token.startsWith(ESC)) {
    return token < ' '
      ? { name: `ctrl+${String.fromCharCode(token.charCodeAt(0) + 96)}` }
      : { name: token, text: token };
  }
  const [, button, column] = /^<(6[45]);(\d+);\d+M$/.exec(token.slice(2)) ?? [];
  if (button) return { name: button === '64' ? 'wheelup' : 'wheeldown', column: Number(column) - 1 };
  const name = SEQUENCE_NAMES.get(token.slice(2));
  return name === undefined ? undefined : { name };
}

/** Ink's own input hook merges fast keys, and passes wheel and paste markers on as text. */
export class KeyDecoder {
  private pending = '';

  push(chunk: string): Key[] {
    const input = this.pending + chunk;
    const keys: Key[] = [];
    let at = 0;
    while (at < input.length) {
      if (input.startsWith(PASTE_START, at)) {
        const end = input.indexOf(PASTE_END, at);
        if (end < 0) break;
        keys.push({ name: 'paste', text: input.slice(at + PASTE_START.length, end).replace(/\r\n?/g, '\n') });
        at = end + PASTE_END.length;
        continue;
      }
      UNFINISHED.lastIndex = TOKEN.lastIndex = at;
      if (UNFINISHED.test(input)) break;
      const token = TOKEN.exec(input)?.[0] ?? input.charAt(at);
      const key = keyOf(token);
      if (key) keys.push(key);
      at += token.length;
    }
    this.pending = input.slice(at);
    return keys;
  }
}

const SHOWN_AS = new Map(
  Object.entries({
    up: '↑',
    down: '↓',
    left: '←',
    right: '→',
    escape: 'esc',
    pageup: 'PgUp',
    pagedown: 'PgDn',
    ' ': 'space',
    wheelup: 'wheel',
    wheeldown: 'wheel',
  }),
);

export const keyLabel = (name: string): string => SHOWN_AS.get(name) ?? name.replace('ctrl+', '^');
