import fs from 'node:fs';
import path from 'node:path';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { inEnglish, languageOf, setLanguage, t } from '../../src/model/language.ts';

// As in the executable, the language is set before anything else loads. What is spawned speaks English.
await setLanguage('zh');
const { cli, cliJson, spawnCli } = await import('../support/cli.ts');
const { FIELD_CASES, fieldCase } = await import('../support/field-cases.ts');
const { modelServer } = await import('../support/model-server.ts');
const { ROOT, stateWith } = await import('../support/state.ts');
const { answers, asks, fails, gatewayState, iso, second } = await import('../support/trouble.ts');
const { launch } = await import('../support/tui.tsx');

const HAN = /\p{Script=Han}/u;
const ENGLISH_SENTENCE = /\b[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}\b/;
const withoutCommands = (text) => text.replace(/(clawscope|openclaw) [ -~]*/g, '');

test.each([
  [[], {}, 'en'],
  [[], { LANG: 'zh_CN.UTF-8' }, 'zh'],
  [[], { LANG: 'zh_CN.UTF-8', LC_MESSAGES: 'C' }, 'en'],
  [[], { LC_MESSAGES: 'C', LC_ALL: 'zh_SG' }, 'zh'],
  [[], { LC_ALL: 'zh_CN', CLAWSCOPE_LANG: 'en' }, 'en'],
  [[], { LC_ALL: '', LANG: 'zh-Hans' }, 'zh'],
  [['doctor', '--lang', 'zh'], { CLAWSCOPE_LANG: 'en' }, 'zh'],
  [['--lang=en'], { LANG: 'zh_CN' }, 'en'],
  [['--lang', 'zh', '--json'], {}, 'en'],
  [['search', '--', '--lang=zh'], {}, 'en'],
])('%j with %j is in %s', (words, env, language) => {
  expect(languageOf(words, env)).toBe(language);
});

test("someone's text stays as it is inside a translation, and on the way back", () => {
  const name = String.raw`{0} \u0041 'x' # $& 王伟`;
  expect(t`Reset ${name}?`).toBe(`重置 ${name}？`);
  expect(inEnglish(`${t`Reset ${name}?`} ${t`Try again.`}`)).toBe(`Reset ${name}? Try again.`);
});

test.each(FIELD_CASES)('%s gets the same verdict and the same cure as in English', async (name) => {
  const { state } = fieldCase(name);
  const words = ['doctor', '--at', new Date().toISOString()];
  const verdicts = ({ findings }) =>
    findings.map(({ code, severity, sessionKey, line, subject, cure }) => [
      code,
      severity,
      sessionKey,
      line,
      subject,
      cure?.steps,
    ]);
  const chinese = await cliJson(state, words);
  expect(verdicts(chinese)).toEqual(verdicts(JSON.parse((await spawnCli(state, [...words, '--json'])).stdout)));
  expect(chinese.findings.filter(({ message, fix }) => !HAN.test(message) || !HAN.test(fix))).toEqual([]);
});

test('every pane, the help and a question are in Chinese, and fit 80 columns', async () => {
  const chats = { 1001: [asks(1001, '你好', 10), answers('好', 12)], 1002: [asks(1002, '发票', 30), fails('500', 32)] };
  const app = await launch(await gatewayState({ chats }), { at: iso(second(3600)) });
  await app.sees(/1 条未回复/);
  const rows = app
    .screen()
    .split('\n')
    .filter((row) => /\d[mh]$/.test(row));
  expect(rows.map((row) => stringWidth(row))).toEqual([80, 80]);
  for (const key of ['0', '2', '3', 'b', '4', '5', '6', 'd', 'U', 'm', '?', '1', 'X']) {
    const screen = await app.press(key);
    expect(withoutCommands(screen), `after ${key}`).not.toMatch(ENGLISH_SENTENCE);
  }
});

test('the palette and the help are searched in both languages', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': { updatedAt: 1 } }));
  expect(await app.press(':', '沙箱')).toMatch(/fork +把会话复制到沙箱/);
  expect(await app.press('^u', 'sandbox')).toMatch(/fork +把会话复制到沙箱/);
  expect(await app.press('esc', '?', '/', 'sandbox', 'enter')).toContain('把会话复制到沙箱');
});

test('the help and the errors of the command line are in Chinese', async () => {
  for (const words of [
    ['--help'],
    ['context', '--help'],
    ['doctor', '--nonsense'],
    ['usage', '--by', 'x'],
    ['search'],
  ]) {
    const { stdout, stderr } = await spawnCli(undefined, [...words, '--lang', 'zh']);
    expect(withoutCommands(stdout + stderr)).not.toMatch(ENGLISH_SENTENCE);
    expect(stdout + stderr).toMatch(HAN);
  }
});

const chatOn = (state) => async (text) =>
  cli(state, ['inbound', '--channel', 'telegram', '--peer', '1', '--name', 'Ines', '--message-id', text, text]);

test("what is stored, logged, sent to the model or said in a chat does not follow the operator's language", async () => {
  const server = await modelServer([
    { status: 401, message: 'invalid key' },
    { call: { name: 'read', input: { path: 'missing.md' } } },
    { call: { name: 'read', input: {} } },
    { text: 'Done.' },
    { text: 'Cut', breaks: 'reset' },
  ]);
  const state = stateWith(server.configFor());
  const chat = chatOn(state);
  expect((await chat('one')).stderr).toContain('拒绝了密钥');
  for (const text of ['two', 'three', '/status', '/queue followup', '/compact', '/stop', '/new'])
    expect((await chat(text)).stdout).not.toMatch(HAN);
  const files = fs.readdirSync(state, { recursive: true }).map((file) => path.join(state, file));
  const stored = files.filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file, 'utf8'));
  expect(stored.join('\n')).toContain('refused the key');
  expect([...stored, JSON.stringify(server.requests)].join('\n').match(/.*\p{Script=Han}.*/gu)).toBeNull();
});

test('session.language sets the language of replies to chat commands, whoever runs the engine', async () => {
  const state = stateWith({ ...(await modelServer()).configFor(), session: { language: 'zh' } });
  const reply = async (text) =>
    (await spawnCli(state, ['inbound', '--channel', 'telegram', '--peer', '1', text])).stdout;
  expect(await reply('/new')).toBe('新会话已开始。\n');
  expect(await reply('/status')).toMatch(/^会话：.*\n模型：/);
});

test('an English start loads no catalogue', async () => {
  const log = path.join(stateWith(), 'loaded.txt');
  const hook = `import fs from 'node:fs'; export const load = (url, context, next) => (fs.appendFileSync(${JSON.stringify(log)}, url + '\\n'), next(url, context));`;
  const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const register = asModule(`import { register } from 'node:module'; register(${JSON.stringify(asModule(hook))});`);
  const loadsCatalogue = async (language) => {
    fs.writeFileSync(log, '');
    await spawnCli(stateWith(), ['doctor', '--lang', language], { env: { NODE_OPTIONS: `--import=${register}` } });
    return fs.readFileSync(log, 'utf8').includes(`${path.join(ROOT, 'dist')}/translator-`);
  };
  expect([await loadsCatalogue('en'), await loadsCatalogue('zh')]).toEqual([false, true]);
});

test('a sentence spells a duration out, with no space between Chinese words', async () => {
  const { briefDuration, roughDuration } = await import('../../src/model/time.ts');
  const said = t`${roughDuration(120_000)} ago`;
  expect([said, inEnglish(said), briefDuration(120_000)]).toEqual(['2 分钟前', '2m ago', '2m']);
});
