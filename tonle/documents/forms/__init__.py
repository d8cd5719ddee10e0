"""XLSForm, the survey forms of KoboToolbox, ODK and SurveyCTO. A form gets new columns for the target language."""
