// The folder of real data.
import { join } from "node:path";

export const corpus = (path) => join(process.env.STEMMA_CORPUS, path);

/** Options for a test that reads the corpus. */
export const needsCorpus = { skip: !process.env.STEMMA_CORPUS && "STEMMA_CORPUS is unset" };
