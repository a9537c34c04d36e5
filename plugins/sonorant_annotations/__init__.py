"""Annotations as people keep them: Praat's and ELAN's files, typed turns, subtitles and tables."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("annotation", "elan", "sonorant_annotations.elan:Elan")
    register("annotation", "praat", "sonorant_annotations.praat:Praat")
    register("export", "textgrid", "sonorant_annotations.tier_exports:TextGridExport")
    register("export", "elan", "sonorant_annotations.tier_exports:ElanExport")
    register("export", "srt", "sonorant_annotations.subtitles:SrtExport")
    register("export", "vtt", "sonorant_annotations.subtitles:VttExport")
    register("export", "csv", "sonorant_annotations.tables:CsvExport")
    register("export", "review", "sonorant_annotations.review:ReviewExport")
    register("export", "flagged", "sonorant_annotations.tables:FlaggedExport")
    register("command", "tier-utterances", "sonorant_annotations.tier_choice:tier_utterances")
    register("command", "transcript", "sonorant_annotations.transcript_files:with_transcript")
    register("command", "tidy-earlier-runs", "sonorant_annotations.earlier_runs:tidy")
    register("command", "report-guesses", "sonorant_annotations.guess_list:report_guesses")
    register("command", "report-notes", "sonorant_annotations.notes:report_notes")
    register("command", "score-boundaries", "sonorant_annotations.boundaries:score_boundaries")
