import { recipientOf } from '../../gateway/delivery.ts';
import { t } from '../../model/language.ts';
import type { Checked } from './plan.ts';

function resetEffects({ rules }: Checked): string[] {
  const history = rules.resetKeepsTranscript ? t`stays in the transcript, but no undo brings it back` : t`is archived`;
  return [
    t`The context starts empty. The history so far ${history}.`,
    t`The session key, its settings and memory are kept.`,
  ];
}

function sendEffects(checked: Checked): string[] {
  const { row, recipient, resetsFirst, dueReset, needsIdle } = checked;
  const whileBusy = needsIdle
    ? t`A turn is running, and the message would cut it short. It is held here until the turn ends.`
    : t`A turn is running, so the session's queue mode decides when the message runs.`;
  return [
    ...(row ? [] : [t`The session is created.`]),
    ...(resetsFirst ? resetEffects(checked) : []),
    ...(dueReset ? [t`A reset is due (${dueReset}), so the gateway may start the session afresh first.`] : []),
    recipient
      ? t`The reply is DELIVERED to ${recipient}.`
      : t`The reply is stored in the session, and not delivered to ${recipientOf(row) ?? t`any chat`}.`,
    ...(row?.hasActiveRun ? [whileBusy] : []),
  ];
}

/** What a write through a gateway changes and keeps, for the question to the operator. */
export function effectsOf(checked: Checked): string[] {
  const { step, rules, row, needsIdle } = checked;
  switch (step.action) {
    case 'send':
      return sendEffects(checked);
    case 'new':
    case 'reset': {
      const whileBusy = needsIdle ? t`It waits for the running turn to end.` : t`The running turn is aborted.`;
      return [...(row?.hasActiveRun ? [whileBusy] : []), ...resetEffects(checked)];
    }
    case 'compact':
      return [t`The gateway's model summarises the older turns.`, t`The transcript keeps every message.`];
    case 'abort':
      return [
        row?.hasActiveRun ? t`The running turn stops. What it has written is kept.` : t`No turn is running just now.`,
        rules.clearsQueue ? t`Waiting messages are dropped.` : t`Messages that the gateway has queued still run.`,
      ];
    case 'end':
      return [t`The gateway archives the session. Its history is kept.`];
    case 'override':
      return [
        step.policy
          ? t`The session's own send policy becomes ${step.policy}.`
          : t`The config decides again who may send.`,
      ];
    case 'spawn':
      return [t`${step.target.key} is created${step.task ? t`, and runs its first message` : ''}.`];
  }
}
