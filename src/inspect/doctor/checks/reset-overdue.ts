import type { Finding } from '../../../model/finding.ts';
import { MINUTE, roughDuration } from '../../../model/time.ts';
import { kindOf } from '../../../rules/keys.ts';
import { decideReset, resetPolicy } from '../../../rules/reset.ts';
import { type SessionCheck, spotOf } from '../check.ts';
import type { Spot } from '../scan/digest.ts';

/** A message may be routed just before a boundary and stored just after it. */
const SLACK_MS = 5 * MINUTE;

const overdue = (message: string, turn: Spot): Finding => ({
  code: 'reset-overdue',
  severity: 'warning',
  message,
  fix: 'Reset it now. Unless the setting is newer than that turn, heartbeats keep it fresh: give them a session of their own.',
  ...spotOf(turn),
});

export const resetOverdue: SessionCheck = ({ installation: { config, profile }, session: { key, row }, digest }) => {
  const { startedAt, lastHumanTurn: turn, longestPause: pause } = digest;
  if (startedAt === undefined || turn?.at === undefined || !['main', 'group'].includes(kindOf(key, row))) {
    return undefined;
  }
  const {
    mode,
    modeSetting,
    atHour,
    idleMinutes = Infinity,
    idleSetting,
  } = resetPolicy({ key, row }, config.settings, profile);
  if (mode === 'none') return undefined;
  if (pause && pause.ms > idleMinutes * MINUTE + SLACK_MS) {
    const asked = `${idleSetting ?? modeSetting} asks for a new transcript after ${idleMinutes} minutes`;
    return overdue(`A turn was added after ${roughDuration(pause.ms)} of silence, though ${asked}.`, pause);
  }
  if (modeSetting === undefined || turn.at - SLACK_MS <= startedAt) return undefined;
  const { dailyResetAt = 0 } = decideReset({ key, row }, config.settings, profile, turn.at - SLACK_MS);
  if (dailyResetAt <= startedAt) return undefined;
  const asked = `${modeSetting} asks for a new one daily at ${atHour}:00`;
  return overdue(`A turn was added ${roughDuration(turn.at - startedAt)} into the transcript, though ${asked}.`, turn);
};
