import { BadInput } from '../../../model/errors.ts';
import { t } from '../../../model/language.ts';
import { inMib, LIMITS } from '../../../model/limits.ts';
import type { App } from '../../app.ts';

/** The text given, or all of standard input for `-`. Reading stops at the limit. */
export async function messageText(app: App, given: string): Promise<string> {
  if (given !== '-') return given;
  let text = '';
  for await (const piece of app.terminal.stdin.setEncoding('utf8')) {
    text += piece;
    if (text.length > LIMITS.messageChars) {
      const message = t`Standard input is over the limit of ${LIMITS.messageChars} characters for a message.`;
      throw new BadInput('message-too-long', message, t`Put it in the workspace, and ask the agent to read it.`);
    }
  }
  return text.trim();
}

/** The lines of standard input. One that is past the limit is never held, and a refusal comes in its place. */
export async function* inputLines({ terminal }: App): AsyncGenerator<string | BadInput> {
  const most = LIMITS.transcriptLineBytes;
  let line: string | undefined = '';
  for await (const piece of terminal.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    for (const [at, part] of piece.split('\n').entries()) {
      if (at > 0 && line !== undefined) yield line.replace(/\r$/, '');
      if (at > 0) line = '';
      if (line !== undefined && line.length + part.length > most) {
        line = undefined;
        yield new BadInput(
          'message-too-long',
          t`The line is over the limit of ${inMib(most)}.`,
          t`Send less, with one message a line.`,
        );
      } else if (line !== undefined) line += part;
    }
  }
  if (line) yield line;
}
