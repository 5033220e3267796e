import { languageOf, setLanguage } from '../model/language.ts';

await setLanguage(languageOf(process.argv.slice(2), process.env));
await import('./process.ts');
