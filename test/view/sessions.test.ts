import { expect, test } from 'vitest';
import { plainText, widthOf } from '../../src/view/line.ts';
import { sessionName } from '../../src/view/sessions.ts';

const UUID = 'df969c49-1111-4222-8333-444455556666';

test.each([
  [`agent:main:subagent:${UUID}`, 'review tests', 'review tests subagent:d…'],
  [`agent:main:cron:${UUID}`, 'nightly digest', 'nightly digest cron:df9…'],
  [`agent:operations:hook:${UUID}`, undefined, 'operations/hook:df969c4…'],
  ['agent:main:telegram:direct:5550004', '王伟', '王伟 …direct:5550004'],
  [`agent:main:signal:direct:${UUID}`, 'Marit Hansen', 'Marit Hansen …df969c49…'],
])('where %s is cut, what tells most of it stays', (key, title, shown) => {
  expect(plainText(sessionName({ key, title }, 0, 24))).toBe(shown);
  for (let width = 24; width < 60; width++)
    expect(widthOf(sessionName({ key, title }, 0, width))).toBeLessThanOrEqual(width);
});
