import { type CommanderError, Help, type HelpConfiguration } from 'commander';
import { isTranslating, t } from '../model/language.ts';
import { wrap } from '../view/layout.ts';
import { line, plainText } from '../view/line.ts';
import type { CommandSpec } from './command.ts';

/** The help lists commands by what people want to do. */
const PURPOSES: readonly [heading: string, commands: string[]][] = [
  [t`Look around:`, ['demo', 'status', 'session list', 'session history', 'search', 'usage', 'session export']],
  [t`Find out why someone got no answer:`, ['trace', 'session show', 'doctor', 'fix', 'watch', 'queue', 'logs']],
  [t`See what the model knows, and preview pruning:`, ['context', 'prune', 'memory']],
  [t`Untangle mixed-up chats:`, ['route']],
  [
    t`Send, reset and compact:`,
    ['send', 'new', 'reset', 'compact', 'abort', 'end', 'rewind', 'undo', 'spawn'].map((name) => `session ${name}`),
  ],
  [t`Run the built-in engine:`, ['init', 'inbound', 'outbox', 'permission', 'session fork']],
  [t`Set up:`, ['pair', 'completion']],
];

/** Commander lists one level at a time, and the purposes cut across the levels. Each is named as it follows `typed`. */
function commandList(commands: readonly CommandSpec[], typed: string, helper: Help): string {
  const shown = commands.filter(({ usage }) => usage.startsWith(typed));
  const nameOf = ({ usage }: CommandSpec): string => usage.replace(/ [<[].*/, '');
  const width = Math.max(...shown.map((spec) => nameOf(spec).length)) - typed.length;
  return PURPOSES.flatMap(([heading, names]) => {
    const specs = names.flatMap((name) => shown.filter((spec) => nameOf(spec) === name));
    return helper.formatItemList(
      heading,
      specs.map((spec) => helper.formatItem(nameOf(spec).slice(typed.length), width, spec.summary, helper)),
      helper,
    );
  }).join('\n');
}

/** Commander's own words. */
const TITLES: Record<string, string> = {
  'Usage:': t`Usage:`,
  'Arguments:': t`Arguments:`,
  'Options:': t`Options:`,
  'Global Options:': t`Options for every command:`,
};

export function helpFor(commands: readonly CommandSpec[]): HelpConfiguration {
  return {
    showGlobalOptions: true,
    styleTitle: (title) => TITLES[title] ?? title,
    boxWrap: (text, width) =>
      wrap(line(text), width)
        .map((one) => plainText(one).trimEnd())
        .join('\n'),
    optionDescription({ description, argChoices, defaultValue, required }) {
      const choices = argChoices && t`one of ${argChoices.join(', ')}`;
      const notes = [choices, required && defaultValue !== undefined && t`by default ${defaultValue}`].filter(Boolean);
      return notes.length > 0 ? `${description} (${notes.join('; ')})` : description;
    },
    formatHelp(command, helper) {
      if (command.commands.length === 0) return Help.prototype.formatHelp.call(helper, command, helper);
      const bare = Object.assign(Object.create(helper), { visibleCommands: () => [] });
      const [usage, about, ...rest] = Help.prototype.formatHelp.call(bare, command, bare).split('\n\n');
      const typed = command.parent ? `${command.name()} ` : '';
      return [usage, about, commandList(commands, typed, helper).trimEnd(), ...rest].join('\n\n');
    },
  };
}

/** What is wrong with the command line. Commander says that in English alone. */
export function usageProblem({ code, message }: CommanderError): string {
  const english = message.replace(/^error: /, '');
  if (!isTranslating()) return english;
  const [first, second] = [...english.matchAll(/'([^']*)'/g)].map(([, quoted]) => quoted);
  const guess = /Did you mean (?:one of )?(.*)\?/.exec(english)?.[1];
  const choices = /Allowed choices are (.*)\./.exec(english)?.[1];
  const why = choices ? t`one of ${choices}` : english.split('is invalid. ')[1];
  const said = {
    'commander.unknownOption': t`There is no option ${first}.`,
    'commander.unknownCommand': t`There is no command ${first}.`,
    'commander.missingArgument': t`The argument ${first} is missing.`,
    'commander.optionMissingArgument': t`The option ${first} needs a value.`,
    'commander.missingMandatoryOptionValue': t`The option ${first} is required.`,
    'commander.invalidArgument': t`${first} cannot be "${second}": ${why}`,
    'commander.excessArguments': t`There are too many arguments.`,
    'commander.conflictingOption': t`${first} and ${second} cannot be used together.`,
  }[code];
  return [said ?? english, guess && t`Did you mean "${guess}"?`].filter(Boolean).join(' ');
}
