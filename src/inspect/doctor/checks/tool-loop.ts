import { grouped } from '../../../model/numbers.ts';
import { DAY } from '../../../model/time.ts';
import { type SessionCheck, spotOf } from '../check.ts';

export const toolLoop: SessionCheck = ({ installation: { detection }, digest, isOlderThan }) => {
  const { toolLoop: loop, personTurns } = digest.history;
  if (!loop) return undefined;
  const { count, tool, tokens, first, lastAt = 0 } = loop;
  const isPast = (personTurns?.at(-1)?.spot.at ?? 0) > lastAt && isOlderThan(lastAt, DAY);
  const canDetect = detection.owner === 'openclaw';
  return {
    code: 'tool-loop',
    severity: isPast ? 'info' : 'warning',
    message: `One turn called ${tool} ${grouped(count)} times with the same arguments and the same result, and used ${grouped(tokens)} tokens.`,
    fix: `${canDetect ? 'Set tools.loopDetection.enabled: true, which ends such a turn. ' : ''}If it still runs, send /stop.`,
    snippet: canDetect ? '{ tools: { loopDetection: { enabled: true } } }' : undefined,
    ...spotOf(first),
  };
};
