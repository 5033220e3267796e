import { BadInput } from '../../../model/errors.ts';
import { LIMITS } from '../../../model/limits.ts';
import type { App } from '../../app.ts';

/** The text given, or all of standard input for `-`. Reading stops at the limit. */
export async function messageText(app: App, given: string): Promise<string> {
  if (given !== '-') return given;
  let text = '';
  for await (const piece of app.terminal.stdin.setEncoding('utf8')) {
    text += piece;
    if (text.length > LIMITS.messageChars) {
      const message = `Standard input is over the limit of ${LIMITS.messageChars} characters for a message.`;
      throw new BadInput('message-too-long', message, 'Put it in the workspace, and ask the agent to read it.');
    }
  }
  return text.trim();
}
