import { afterEach, describe, expect, test, vi } from 'vitest';
import { decideReset } from '../../src/rules/reset.ts';
import { route } from '../../src/rules/routing.ts';
import { decideSend } from '../../src/rules/send-policy.ts';
import { rulesFor, vectorCases } from '../support/rules.ts';

afterEach(() => vi.unstubAllEnvs());

describe('rules give what real OpenClaw releases gave', () => {
  test.each(vectorCases('routing'))('routing $id on $release', ({ config, message, release, expected }) => {
    const { agentId, sessionKey } = route(message, ...rulesFor(config, release));
    expect({ agentId, sessionKey }).toEqual(expected);
  });

  test.each(vectorCases('reset'))(
    'reset $id on $release',
    ({ config, sessionKey, entry, now, timeZone, release, expected }) => {
      vi.stubEnv('TZ', timeZone);
      const decision = decideReset({ key: sessionKey, row: entry }, ...rulesFor(config, release), Date.parse(now));
      const { stale, dailyResetAt, idleExpiresAt } = decision;
      expect({ stale, dailyResetAt, idleExpiresAt }).toEqual(expected);
    },
  );

  test.each(vectorCases('send-policy'))(
    'send policy $id on $release',
    ({ config, sessionKey, entry, release, expected }) => {
      expect(decideSend({ key: sessionKey, row: entry }, ...rulesFor(config, release)).decision).toBe(expected);
    },
  );
});
