import { t } from '../../../model/language.ts';
import { redactedEnd } from '../../../model/secrets.ts';
import { clip } from '../../../view/layout.ts';
import { faint } from '../../../view/line.ts';
import { paint, paletteFor } from '../../../view/paint.ts';
import type { App } from '../../app.ts';

const CLEAR_LINE = '\r\u001b[K';

/** On a terminal, one passing line shows that work is under way, and then the latest words of the reply. */
export async function withLiveReply<T>(app: App, work: () => Promise<T>): Promise<T> {
  const { stderr, env } = app.terminal;
  if (!stderr.isTTY || !app.output.isTerminal) return work();
  const width = app.output.width - 1;
  const show = (text: string): void =>
    void stderr.write(CLEAR_LINE + paint(clip([faint(text)], width), paletteFor(true, env)));
  let hasShown = false;
  const unsubscribe = (await app.controller()).subscribe((event) => {
    // Half the width, as a character may take two columns.
    if (event.type === 'reply') show(redactedEnd(event.text, Math.floor(width / 2)).replace(/\s+/g, ' '));
    else if (!hasShown) show(t`Working… (Ctrl-C stops)`);
    hasShown = true;
  });
  try {
    return await work();
  } finally {
    unsubscribe();
    show('');
  }
}
