import type { Target, Write, WriteResult } from '../../control/backend.ts';
import type { Proposal } from '../../control/controller.ts';
import type { Session } from '../../model/session.ts';
import type { Workbench } from '../shell/workbench.ts';

export const targetOf = ({ key, agentId, row }: Session): Target => ({ key, agentId, sessionId: row.sessionId });

export function whyNoWrites({ options }: Workbench): string | undefined {
  const access = options.controller.access();
  return access.via === 'none' ? `${access.reason} ${access.hint}` : undefined;
}

/** Checks a write and asks about it. Its target is fixed here, whatever is selected by the time of the answer. */
export async function agreeOn(
  workbench: Workbench,
  write: Write,
  question: string,
  { alwaysAsk = true } = {},
): Promise<Proposal | undefined> {
  const proposal = await workbench.busyWith(workbench.options.controller.propose(write));
  if (!alwaysAsk && !proposal.needsConfirmation) return proposal;
  return (await workbench.confirm(question, [`Goes through ${proposal.route}.`, ...proposal.effects]))
    ? proposal
    : undefined;
}

export async function carryOut(workbench: Workbench, proposal: Proposal): Promise<WriteResult> {
  try {
    return await workbench.options.controller.perform(proposal);
  } finally {
    await workbench.live.catchUp();
  }
}
