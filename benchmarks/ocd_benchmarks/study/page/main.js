// Who may start, and how the study ends.

import { SMALLEST_WINDOW_PX } from "./calibration.js";
import { Experiment } from "./experiment.js";
import { backToProlific, escaped, farewell, patiently, stop, text } from "./screens.js";
import { Link, Refusal, Session, request } from "./session.js";

async function takePart(study, link) {
  if (link.isMTurkPreview) {
    return stop(text(`${study.texts.instructions}<p><b>This is a preview. Accept the HIT to begin.</b></p>`));
  }
  if (!new RegExp(study.participant_pattern).test(link.participant)) {
    throw new Refusal(
      "Your link has no valid participant ID, so we could not credit your work. Please open the study from " +
        "the site that invited you again, or ask the researcher for a link that ends in ?participant=ID.",
    );
  }
  const session = new Session(study, link);
  await Promise.race([session.untilTakenOver(), complete(study, session)]);
  session.close();
  stop(farewell(study, link, session.state.completion_code));
}

async function complete(study, session) {
  await patiently(session.resume());
  if (session.state?.completion_code) return;
  if (study.closed && !(session.state || session.isPreview || session.isScripted)) {
    throw new Refusal(study.closed, { exit: "turned_away" });
  }
  if (screen.width < SMALLEST_WINDOW_PX[0] || screen.height < SMALLEST_WINDOW_PX[1]) {
    const reason = "This screen is too small. Please open the link on a laptop or desktop computer.";
    throw new Refusal(reason, { exit: "turned_away" });
  }
  await new Experiment(study, session).run();
}

const link = new Link(location.search);
let study;
try {
  study = await patiently(request("api/study"));
  await takePart(study, link);
} catch (error) {
  const isExpected = error instanceof Refusal;
  const reason = isExpected ? error.message : "Something went wrong. Your answers so far are saved; please reload.";
  const wayBack = error.exit ? backToProlific(link, study.exit_codes[error.exit]) : "";
  stop(text(`<h1>The study has stopped</h1><p role="alert">${escaped(reason)}</p>`) + wayBack);
  if (!isExpected) throw error;
}
