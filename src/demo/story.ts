import { CAST, type Voice } from './cast.ts';
import { POD_LOGS, SERVICE_LOGS } from './files.ts';

/** A message, and what the scripted model does with it. */
export interface Scene {
  from: Voice;
  text: string;
  /** Workspace files that the model reads first. */
  reads?: readonly string[];
  reply?: string;
  /** What the provider answers in place of a reply. */
  error?: string;
  /** What the channel answers when the reply is sent. */
  bounce?: string;
}

const says = (from: Voice, text: string, reply?: string, reads?: readonly string[]): Scene => ({
  from,
  text,
  reply,
  reads,
});

const { alice, bob, carolOnTelegram, carolOnDiscord, wang, dana, eli, li, zhang, farah, gus, digest, ci, sensor } =
  CAST;

/** What happened before the demo opens, oldest first. */
export const PAST: readonly (readonly [minutesAgo: number, exchange: Scene])[] = [
  [310, says(digest, 'Write the morning digest.', 'Overnight: 14 deploys, 1 rollback, no open alerts.')],
  [290, says(wang, '帮我起草一封请假邮件。', '好的：“您好，我想在周五请假一天，工作已交接给李娜。”')],
  [280, says(wang, '/new')],
  [279, says(wang, '明天上海的会议改到几点了？', '改到了**下午三点**，地点不变：3 号会议室 👍')],
  [
    240,
    says(
      carolOnTelegram,
      'I am planning the offsite for 12 people, in May.',
      'Noted: 12 people, May. Is there a budget?',
    ),
  ],
  [
    236,
    says(
      carolOnTelegram,
      'The budget is 9,000, and it must be reachable by train.',
      'Then Porto or Ghent: both fit 9,000.',
    ),
  ],
  [
    230,
    says(carolOnDiscord, 'On my laptop now. Let us go with Ghent.', 'Ghent it is. I kept what you said on Telegram.'),
  ],
  [228, says(carolOnDiscord, '/compact')],
  [
    150,
    says(
      dana,
      'Checkout is slow. Look at the first pods.',
      'Pods 1 to 7 wait for database connections.',
      POD_LOGS.slice(0, 7),
    ),
  ],
  [
    131,
    says(eli, 'Is it the same in the second zone?', 'Yes: pods 8 to 14 show the same waits.', POD_LOGS.slice(7, 14)),
  ],
  [
    120,
    says(carolOnTelegram, 'Two of us are vegetarian.', 'Three venues in Ghent have a vegetarian menu.', [
      'travel/venues.csv',
    ]),
  ],
  [
    112,
    says(
      dana,
      'Check the gateway and the database.',
      'The gateway is fine. Postgres is at its connection limit.',
      SERVICE_LOGS.slice(0, 2),
    ),
  ],
  [108, says(eli, 'And the remaining pods?', 'All of them wait, for up to 2.4 s.', POD_LOGS.slice(14))],
  [
    95,
    says(
      carolOnDiscord,
      'Draft the invitation, please.',
      'Join us in **Ghent** in May: two days, by train, dinner included.',
    ),
  ],
  [
    84,
    says(dana, 'What changed in payments?', 'It holds a connection while it calls the bank.', SERVICE_LOGS.slice(2)),
  ],
  [70, says(sensor, 'temperature=41C fan=82%', 'Rack 3 is warm, but inside its limits.')],
  [
    61,
    says(
      eli,
      'Propose a fix.',
      'Release the connection **before** calling the bank:\n```ts\nawait tx.commit();\nawait bank.charge(order);\n```',
    ),
  ],
  [
    52,
    {
      from: CAST.backup,
      text: "Report on last night's backups.",
      error: '429 rate_limit_error: the monthly usage limit of this key is reached',
    },
  ],
  [
    47,
    {
      ...says(CAST.zhou, '我的报销批了吗？', '已经批了，周五到账。'),
      bounce: '403: Forbidden: bot was blocked by the user',
    },
  ],
  [44, says(dana, 'That is deployed. Keep an eye on it.', 'The slowest requests are back under 300 ms.')],
  [
    26,
    says(
      bob,
      'Summarise the Q3 figures. They are confidential.',
      'Revenue is 4.2M, and payroll is 1.9M of the costs.',
      ['finance/q3.csv'],
    ),
  ],
  [24, says(bob, 'Where could we cut?', 'Cloud spend: 310k, a third of it idle.')],
  [18, says(eli, 'Write one line for the status page.', 'Checkout was slow for 106 minutes. It is fixed.')],
  [
    9,
    says(li, '周四的发布清单准备好了吗？', '准备好了：\n1. 数据库迁移\n2. 灰度 10%\n3. 全量发布', ['docs/发布清单.md']),
  ],
  [6, says(ci, 'Build 4811 passed on main.', 'Build 4811 is green.')],
  [4, says(farah, 'Where do I find my invoices?', 'Under **Settings → Billing**.', ['docs/faq.md'])],
  [
    1,
    says(
      alice,
      'How do I deploy?',
      'Run `make release`. As for the Q3 payroll of 1.9M that you asked about: a deploy does not change it.',
      ['docs/deploy.md'],
    ),
  ],
];

/** She wrote before the demo opens, and was not let in. */
export const STRANGER = { channel: 'telegram', id: '555000777', name: '赵磊', minutesAgo: 35 };

/** One after another, round and round, while the demo is open. */
export const LIVE: readonly Scene[] = [
  says(
    gus,
    'My API token stopped working today.',
    'Tokens last 90 days. Make a new one under **Settings → API**, then remove the old one.',
    ['docs/faq.md'],
  ),
  says(
    ci,
    'Build 4812 failed: one test timed out.',
    'That test has timed out twice this week. I would run it again before reverting.',
  ),
  says(
    farah,
    'Can I export my data?',
    'Yes:\n- **CSV** for tables\n- **JSON** for everything\n\nBoth are under Settings → Export.',
  ),
  says(wang, '会议室有投影仪吗？', '有的，HDMI 和 USB-C 都可以用。需要我提前十分钟提醒你吗？'),
  says(sensor, 'temperature=38C fan=70%', 'Rack 3 is cooling down.'),
];

/** The first takes long, and the others arrive meanwhile: one more than the queue holds. */
export const BURST: readonly Scene[] = [
  says(
    li,
    '请把发布步骤完整地讲一遍。',
    '好的，发布分五步：\n1. 冻结主干，确认所有测试通过\n2. 备份数据库，再执行迁移\n3. 灰度 10% 的流量，观察十五分钟\n4. 错误率没有上升就全量发布\n5. 在群里通知结果，并更新状态页',
  ),
  says(zhang, '回滚要多久？'),
  says(li, '谁来值班？'),
  says(zhang, '数据库要停机吗？'),
  says(li, '记得通知客服 🙏', '一起回答：回滚约两分钟，张伟值班，数据库不用停机，客服我来通知。'),
];
