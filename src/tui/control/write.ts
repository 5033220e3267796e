import type { Target, Write, WriteResult } from '../../control/backend.ts';
import type { Proposal } from '../../control/controller.ts';
import type { Session } from '../../model/session.ts';
import type { Workbench } from '../shell/workbench.ts';

export const targetOf = ({ key, agentId, row }: Session): Target => ({ key, agentId, sessionId: row.sessionId });

export const isRunning = ({ activity }: Workbench, key: string): boolean =>
  activity.sessions.some((session) => session.key === key && session.running);

export function whyNoWrites({ options }: Workbench): string | undefined {
  const access = options.controller.access();
  return access.via === 'none' ? `${access.reason} ${access.hint}` : undefined;
}

/** Checks a write and asks about it. Its target is fixed here, whatever is selected by the time of the answer. */
export async function agreeOn(
  workbench: Workbench,
  write: Write,
  question: string,
  { alwaysAsk = true, advice }: { alwaysAsk?: boolean; advice?: string } = {},
): Promise<Proposal | undefined> {
  const proposal = await workbench.busyWith(workbench.options.controller.propose(write));
  if (!alwaysAsk && !proposal.needsConfirmation) return proposal;
  const details = [`Goes through ${proposal.route}.`, ...proposal.effects, ...(advice ? [advice] : [])];
  return (await workbench.confirm(question, details)) ? proposal : undefined;
}

export async function carryOut(workbench: Workbench, proposal: Proposal): Promise<WriteResult> {
  try {
    return await workbench.options.controller.perform(proposal);
  } finally {
    await workbench.live.catchUp();
  }
}
