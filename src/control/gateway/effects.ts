import { recipientOf } from '../../gateway/delivery.ts';
import type { Checked } from './plan.ts';

function resetEffects({ rules }: Checked): string[] {
  const history = rules.resetKeepsTranscript ? 'stays in the transcript, but no undo brings it back' : 'is archived';
  return [`The context starts empty. The history so far ${history}.`, 'The key, its settings and memory are kept.'];
}

function sendEffects(checked: Checked): string[] {
  const { row, recipient, resetsFirst, dueReset, needsIdle } = checked;
  const whileBusy = needsIdle
    ? 'A turn is running, and the message would cut it short. It is held here until the turn ends.'
    : "A turn is running, so the session's queue mode decides when the message runs.";
  return [
    ...(row ? [] : ['The session is created.']),
    ...(resetsFirst ? resetEffects(checked) : []),
    ...(dueReset ? [`A reset is due (${dueReset}), so the gateway may start the session afresh first.`] : []),
    recipient
      ? `The reply is DELIVERED to ${recipient}.`
      : `The reply is stored in the session, and not delivered to ${recipientOf(row) ?? 'any chat'}.`,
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
      const whileBusy = needsIdle ? 'It waits for the running turn to end.' : 'The running turn is aborted.';
      return [...(row?.hasActiveRun ? [whileBusy] : []), ...resetEffects(checked)];
    }
    case 'compact':
      return ["The gateway's model summarises the older turns.", 'The transcript keeps every message.'];
    case 'abort':
      return [
        row?.hasActiveRun ? 'The running turn stops. What it has written is kept.' : 'No turn is running just now.',
        rules.clearsQueue ? 'Waiting messages are dropped.' : 'Messages that the gateway has queued still run.',
      ];
    case 'end':
      return ['The gateway archives the session. Its history is kept.'];
    case 'override':
      return [
        step.policy
          ? `The session's own send policy becomes ${step.policy}.`
          : 'The config decides again who may send.',
      ];
    case 'spawn':
      return [`${step.target.key} is created${step.task ? ', and runs its first message' : ''}.`];
  }
}
