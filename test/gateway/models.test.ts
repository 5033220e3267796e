import { expect, test } from 'vitest';
import { JULY, SEPTEMBER } from '../support/gateway.ts';
import { configure, ownedState } from '../support/owned-state.ts';

test.each([JULY, SEPTEMBER])(
  'a running %s gives the window of a model that the config does not describe',
  async (release) => {
    const { state, gateway, run } = await ownedState(release);
    configure(state, { models: {}, agents: { defaults: { model: 'acme/large' } } });
    gateway.models = [{ provider: 'acme' }, { provider: 'acme', id: 'large', contextWindow: 512_000 }];
    expect((await run('context', 'main')).model).toMatchObject({ window: 512_000, windowSource: 'gateway' });

    gateway.unknown = ['models.list'];
    const { model, notes } = await run('context', 'main');
    expect(model).toMatchObject({ window: 200_000, windowSource: 'guess' });
    expect(notes.join()).toContain('acme/large is a guess');
  },
);
