import type { Write, WriteResult } from '../../control/backend.ts';
import type { Proposal } from '../../control/controller.ts';
import { t } from '../../model/language.ts';
import type { Shell } from '../shell/contexts.ts';
import type { AppScope } from '../shell/definitions.ts';

export const isRunning = ({ live }: Shell, key: string): boolean =>
  live.activity.sessions.some((session) => session.key === key && session.running);

export const whyNoWrites = ({ access }: Pick<AppScope, 'access'>): string | undefined =>
  access.via === 'none' ? `${access.reason} ${access.hint}` : undefined;

/** Opens the question at once, and fills it in when the write has passed its checks. Undefined if it is declined. */
export async function agreeOn(
  shell: Shell,
  checking: Promise<Proposal>,
  question: string,
  advice?: string,
): Promise<Proposal | undefined> {
  const details = checking.then(({ route, effects, diff }) => ({
    points: [t`Goes through ${route}.`, ...effects, ...(advice ? [advice] : [])],
    diff,
  }));
  return (await shell.confirm(question, details)) ? checking : undefined;
}

export async function carryOut({ controller, live }: Shell, proposal: Proposal): Promise<WriteResult> {
  try {
    return await controller.perform(proposal);
  } finally {
    await live.catchUp();
  }
}

export const RESET_NOW = t`Abort the running turn, then reset`;

/** Checks a write, asks, performs it and says what came of it. Its target is fixed now, whatever is selected later. */
export async function askAndWrite(shell: Shell, write: Write, question: string): Promise<WriteResult | undefined> {
  const waits =
    (write.action === 'new' || write.action === 'reset') && !write.abortRunning && isRunning(shell, write.target.key);
  const advice = waits ? t`Not to wait, answer n and choose "${RESET_NOW}" under ":".` : undefined;
  const proposal = await agreeOn(shell, shell.controller.propose(write), question, advice);
  if (!proposal) return undefined;
  shell.notify(waits ? t`Waiting for the running turn…` : t`Working…`, 'faint');
  const result = await shell.loads.track(carryOut(shell, proposal));
  if (result.doubt) shell.notify(result.doubt, 'warn');
  else shell.notify(result.note ?? result.reply ?? t`Done: ${result.sessionKey}.`, 'good');
  return result;
}
