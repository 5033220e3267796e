const CONFIG = `// The demo's config. It is removed with the rest when you quit.
{
  session: {
    dmScope: "per-peer",
    identityLinks: {
      alice: ["telegram:123456789", "whatsapp:+15550100002"],
      carol: ["telegram:555000333", "discord:740000000000000042"],
    },
    reset: { mode: "idle", idleMinutes: 1440 },
    resetByType: { group: { mode: "idle", idleMinutes: 480 } },
    pruning: { mode: "off", ttl: "5m" },
  },
  messages: { queue: { mode: "collect", debounceMs: 2000, cap: 3, drop: "summarize" } },
  agents: {
    defaults: {
      model: { primary: "anthropic/scripted" },
      compaction: { reserveTokens: 2000, reserveTokensFloor: 0, keepRecentTokens: 200 },
    },
  },
  models: {
    providers: {
      anthropic: {
        apiKey: "none", // A script answers in the model's place.
        models: [
          { id: "scripted", contextWindow: 48000, cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } },
        ],
      },
    },
  },
}
`;

const ROUTES = ['/cart', '/checkout', '/pay', '/stock', '/checkout/confirm'];

/** Lines that look like a service's log, the same each time. */
function serviceLog(service: string, chars: number): string {
  let log = '';
  for (let line = 0; log.length < chars; line++) {
    const millis = (line * 7919 + service.length * 131) % 2400;
    const outcome = millis > 1900 ? 'WARN pool exhausted, waited' : 'INFO served in';
    log += `${`${line}`.padStart(4, '0')} ${service} ${ROUTES[line % ROUTES.length]} ${outcome} ${millis}ms\n`;
  }
  return log;
}

/** Too short for pruning to trim, so that it has to clear some. */
export const POD_LOGS = Array.from({ length: 27 }, (_, index) => `logs/pod-${index + 1}.log`);
/** Long enough to be trimmed. */
export const SERVICE_LOGS = ['gateway', 'postgres', 'payments', 'pool'].map((name) => `logs/${name}.log`);

const logsOf = (names: string[], chars: number): [string, string][] =>
  names.map((name) => [`workspace/${name}`, serviceLog(name.slice('logs/'.length, -'.log'.length), chars)]);

function listing(name: string, heading: string, count: number, row: (index: number) => string): [string, string] {
  return [`workspace/${name}`, [heading, ...Array.from({ length: count }, (_, index) => row(index + 1))].join('\n')];
}

/** By path inside the state directory. */
export const DEMO_FILES: readonly (readonly [name: string, text: string])[] = [
  ['openclaw.json', CONFIG],
  ['workspace/MEMORY.md', '# Memory\n\n- Releases go out on Thursdays.\n'],
  listing('finance/q3.csv', 'invoice,amount', 1900, (row) => `2026-Q3-${row},${(row * 7919) % 9000}.00`),
  listing('docs/deploy.md', '# Run `make release`', 300, (row) => `- service-${row}: canary first, then all`),
  listing('docs/faq.md', '# Invoices and tokens', 250, (row) => `- Question ${row}: see Settings.`),
  listing('docs/发布清单.md', '# 发布清单', 1200, (row) => `- 第 ${row} 项：已确认`),
  listing(
    'travel/venues.csv',
    'venue,beds,price',
    1800,
    (row) => `venue-${row},${8 + (row % 30)},${(row * 977) % 15_000}`,
  ),
  ...logsOf(POD_LOGS, 3600),
  ...logsOf(SERVICE_LOGS, 13_000),
];
