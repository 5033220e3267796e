import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { asFailure, BadInput } from '../../../model/errors.ts';
import { inMib, LIMITS } from '../../../model/limits.ts';
import { type Message, messageSchema, textOf } from '../../../model/message.ts';
import { grouped } from '../../../model/numbers.ts';
import { parseDuration } from '../../../model/time.ts';
import { PRUNING_RULES } from '../../../rules/profiles/pruning.ts';
import { policyOf } from '../../../rules/pruning/policy.ts';
import { prune } from '../../../rules/pruning/prune.ts';
import { contentSize, PLAIN } from '../../../rules/pruning/size.ts';
import { decode } from '../../../storage/files.ts';
import { gateLines, MARKS } from '../../../view/context/summary.ts';
import { table } from '../../../view/layout.ts';
import { faint, line, span } from '../../../view/line.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

const SHAPE = 'Give a JSON array of transcript messages, such as [{"role": "user", "content": "Hi"}].';

async function* limited(stream: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LIMITS.transcriptLineBytes) {
      throw new BadInput('too-large', `${name} is over ${inMib(LIMITS.transcriptLineBytes)}.`, 'Give fewer messages.');
    }
    yield chunk;
  }
}

async function readMessages(app: App, file: string): Promise<Message[]> {
  const name = file === '-' ? 'The input' : file;
  let value: unknown;
  try {
    value = JSON.parse(
      decode(await buffer(limited(file === '-' ? app.terminal.stdin : fs.createReadStream(file), name))),
    );
  } catch (error) {
    if (error instanceof SyntaxError)
      throw new BadInput('bad-messages', `${name} is not JSON: ${error.message}`, SHAPE);
    const { code, message, hint } = asFailure(error, file);
    throw new BadInput(code, message, hint);
  }
  const { data, error } = z.array(messageSchema).safeParse(value);
  if (data) return data;
  const [index] = error.issues[0]?.path ?? [];
  const cause = index === undefined ? 'is not an array' : `has no "role" in item ${Number(index) + 1}`;
  throw new BadInput('bad-messages', `${name} ${cause}.`, SHAPE);
}

function idleMsOf(idle: string | undefined): number | undefined {
  if (idle === 'never') return undefined;
  const ms = idle === undefined ? Infinity : parseDuration(idle, 1);
  if (ms !== undefined) return ms;
  throw new BadInput('bad-usage', `--idle "${idle}" is not a time span.`, 'Use milliseconds, 10m, or never.');
}

export async function run(
  app: App,
  file: string,
  { window, idle }: { window: number; idle?: string },
): Promise<Report> {
  const idleMs = idleMsOf(idle);
  const [{ config, profile }, stored] = await Promise.all([app.installation(), readMessages(app, file)]);
  const [policy, rules] = [policyOf(config, profile), PRUNING_RULES[profile.name]];
  const { gates, verdicts } = prune(stored, {
    policy,
    rules,
    window,
    idleMs,
    pruner: 'local',
    provider: 'any provider',
  });
  const messages = verdicts.map(({ fate, reason, message }, at) => ({
    role: message.role,
    toolName: message.toolName,
    action: fate,
    reason,
    charsBefore: contentSize(stored[at] ?? message, PLAIN),
    charsAfter: contentSize(message, PLAIN),
    text: fate === 'kept' ? undefined : textOf(message.content),
  }));
  const rows = messages.map(({ role, toolName, action, reason = '', charsBefore, charsAfter }) => [
    [span(action, MARKS[action][1])],
    line(toolName ?? role),
    line(grouped(charsBefore)),
    line(grouped(charsAfter)),
    [faint(reason)],
  ]);
  const columns = ['ACTION', 'MESSAGE', 'STORED', 'SENT', 'WHY'].map((title, at) => ({
    title,
    align: at === 2 || at === 3 ? ('right' as const) : undefined,
  }));
  return {
    json: { gates, messages },
    lines: (width) => [...gateLines(gates, width), [], ...table(columns, rows, width)],
  };
}
